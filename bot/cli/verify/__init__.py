"""`arcus verify`: checks the change in a checkout, and reports to a terminal or to GitHub Actions."""
