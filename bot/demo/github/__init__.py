"""A stand-in for GitHub: its API, git over HTTP, webhooks and a few pages, on loopback."""
