"""`arcus verify`: runs the ladder on a checkout, and reports to a terminal or to GitHub Actions."""
