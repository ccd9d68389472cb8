"""A journal's entries."""

from typing import NamedTuple

# A checkpoint is a copy of every key, in ordinary entries between a BEGIN and an END.
CHANGE, BEGIN, END = "change", "begin", "end"


class Entry(NamedTuple):
    """One atomic change. It names its predecessor, which exposes duplicates and stray entries."""

    id: str
    number: int
    previous: str
    kind: str
    commands: bytes  # This is MessagePack, which only the Lua scripts read and write.
