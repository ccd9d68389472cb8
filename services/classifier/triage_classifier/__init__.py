"""Finds a ticket's category, signals and priority with a local model."""
