"""Calls a model with tools until it gives a valid answer, within limits and a budget.

Stages use `interface`. `backends` gives each call to `builtin_loop` or to `programs`, and `sender` sends the
requests of both.
"""
