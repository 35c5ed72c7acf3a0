"""The HTTP server: the webhook endpoint and the operator's pages."""
