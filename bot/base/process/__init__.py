"""Logging, child processes and HTTP ports for a long-running program."""
