"""Finds a repository's commands, installs its dependencies, runs its tests and reads their results."""
