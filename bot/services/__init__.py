"""What a worker's jobs and the publisher share: clients, stores, caches and the agent."""
