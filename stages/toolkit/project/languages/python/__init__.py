"""Python: virtual environments, pytest, unittest and the syntax of tests."""
