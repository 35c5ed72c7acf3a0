"""Parts that the worker's jobs, the publisher and the local runner are built from."""
