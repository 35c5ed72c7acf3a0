"""Programs that set-up runs in the sandbox, with the repository's Python, which may be as old as 3.8."""
