"""Every write to GitHub. The publisher compares what a run should show with what is there, and writes the difference.

Any publish can be repeated after a crash. `publish.py` has the order of its parts.
"""
