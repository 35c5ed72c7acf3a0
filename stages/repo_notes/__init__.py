"""The stages that keep a repository's `.context/` notes for agents: context_build and context_sync."""
