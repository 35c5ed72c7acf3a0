"""Runs Claude Code or Codex in the sandbox, in place of the built-in agent."""
