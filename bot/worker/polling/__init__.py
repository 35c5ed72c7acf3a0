"""Reads GitHub on a schedule, to find the events that no webhook delivered."""
