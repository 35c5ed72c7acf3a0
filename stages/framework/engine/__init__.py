"""A run's state and the pure function that changes it. It does no I/O."""
