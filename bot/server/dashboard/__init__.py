"""The operator's pages: sign-in, App set-up, runs and metrics."""
