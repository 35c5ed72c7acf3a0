"""Finds the commands that a repository runs, in its workflows, scripts and task runners."""
