"""Arcus's own bare repository: objects, diffs, merges, fetches and pushes."""
