"""The parsers that run in a worker process, where a hang or a crash costs only one file.

Nothing here imports the rest of Triage, so that a worker starts quickly.
"""

from typing import NamedTuple


class UnreadableError(Exception):
    """The message says why, for the person who gets the ticket."""


class Parsed(NamedTuple):
    pages: tuple[str, ...] = ()
    page_count: int = 0  # of a PDF; more than `pages` where a limit stopped the reading
    scans: tuple[int, ...] = ()  # the pages that need OCR
    files: tuple[tuple[str, bytes], ...] = ()  # those that the file holds
    problem: str | None = None
    too_large: bool = False
