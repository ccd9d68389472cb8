"""The three checkpoints that decide where a ticket goes."""
