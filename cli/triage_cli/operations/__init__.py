"""The work behind the commands that talk to a running pipeline."""
