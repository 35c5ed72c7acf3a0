"""Syntax trees in a form that is the same for every language."""
