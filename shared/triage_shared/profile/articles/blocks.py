"""What every kind of document is reduced to before it is cut into passages."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Heading:
    level: int  # Level 1 is the highest.
    text: str


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Items:
    items: list[str]
    ordered: bool


@dataclass(frozen=True)
class Table:
    columns: list[str]  # The list is empty if the table has no header row.
    rows: list[list[str]]


Block = Heading | Paragraph | Items | Table
MINOR = 7  # A line that only acts as a heading, such as a question in bold, gets this level.


@dataclass(frozen=True)
class Content:
    blocks: list[Block]
    title: str = ""  # This comes from the file's metadata. A first heading takes priority.
    url: str | None = None


class UnusableError(Exception):
    """Says why a file gives no passage, worded to follow the file's name."""
