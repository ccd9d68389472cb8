"""Removes terminal control characters from untrusted text."""


def printable(value: object, keep: str = "") -> str:
    """Replaces control characters with spaces, except for those in `keep`."""
    return "".join(c if c.isprintable() or c in keep else " " for c in str(value))
