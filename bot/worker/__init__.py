"""The worker process, which runs jobs, timers and polls."""
