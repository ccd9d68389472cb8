"""Reads a ticket, its attachments and the profile's fields."""
