"""Keeps blind tests, which no builder may see, apart from the branch."""
