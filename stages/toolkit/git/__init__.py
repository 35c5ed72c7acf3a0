"""Arcus's own bare repository: objects, diffs, merges, fetches and pushes.

Other packages use `repository.Repository`. `process` runs the `git` program through GitPython, and `objects` reads and
writes single objects with pygit2.
"""
