"""Every write to GitHub. It compares what a run should show with what GitHub shows, and writes the difference."""
