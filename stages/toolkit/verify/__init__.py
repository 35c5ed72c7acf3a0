"""The ladder: every check that code makes of a change. `ladder.py` is its entry point."""
