"""Reads tests and functions from source files, and compares two versions of a test."""
