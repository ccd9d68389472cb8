"""What a reviewer can do to a ticket."""
