"""How the desk keeps its state in Redis."""
