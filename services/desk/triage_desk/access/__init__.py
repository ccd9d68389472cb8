"""Who may use the desk: reviewers, their sessions, and keys for programs."""
