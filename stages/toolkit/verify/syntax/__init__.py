"""Reads tests and functions from source files, and decides whether one version of a test is as strict as another."""
