"""The text of a run's comments, checks and labels. It formats, and does no I/O."""
