"""The stages that write code, and their parts: branch, task and join."""
