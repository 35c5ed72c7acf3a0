"""Calls a model with tools until it gives a valid answer, within limits and a budget."""
