"""Runs the pipeline in one process, with SQLite in place of Redis and a checkout in place of GitHub."""
