"""A worker's jobs: route an event, run a step, publish a run, and the upkeep that timers start."""
