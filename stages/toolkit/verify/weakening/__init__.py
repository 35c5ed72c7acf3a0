"""Finds what makes the tests or checks easier to pass. Start at `check.py`. Reports call this check `bar`."""
