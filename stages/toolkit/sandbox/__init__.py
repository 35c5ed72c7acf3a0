"""Runs untrusted commands in a worktree, with no secrets, limited resources and no network outside set-up."""
