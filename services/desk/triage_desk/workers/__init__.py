"""What the desk does by itself, in the background."""
