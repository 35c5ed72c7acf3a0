"""Runs untrusted commands in a worktree, with no secrets, limited resources and no network outside set-up.

A `Workspace` lends out `Worktree`s, and `Worktree.run` runs a command in `bubblewrap` or `nono`.
Set-up, which installs a project's dependencies, reaches the network through `proxy`.
"""
