"""What the scripted model answers for each of the demo's issues."""
