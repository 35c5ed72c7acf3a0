"""What a stage uses while it runs: its context, agent calls, commits, and the ways to stop."""
