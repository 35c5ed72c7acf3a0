"""`arcus eval`: scores the pipeline on tasks that have hidden tests."""
