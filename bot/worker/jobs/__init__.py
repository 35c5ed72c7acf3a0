"""A worker's three jobs (route an event, run a step, publish a run), their parts, and the timer's sweep."""
