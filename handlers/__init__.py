"""Decides what an event means for a run. These are pure functions, and `router.py` is their entry point."""
