"""Every check that code makes of a change. Start at `run_all.py`, which runs them all."""
