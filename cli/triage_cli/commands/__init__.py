"""One module a command. Each has `register(app)` and imports its work only when run."""
