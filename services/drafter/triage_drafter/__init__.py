"""Writes the reply from records and policy lines."""
