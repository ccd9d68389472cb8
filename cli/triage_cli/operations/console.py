"""What the operating commands share: a quiet Kafka client, and plain tables."""

import asyncio
import logging
from collections.abc import Coroutine, Iterable, Sequence
from typing import Any, TypeVar

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from triage_cli.terminal import printable

T = TypeVar("T")


def run(work: Coroutine[Any, Any, T]) -> T:
    """The client logs every retry. What it cannot overcome comes out as one `BusError`."""
    logging.getLogger("aiokafka").setLevel(logging.CRITICAL)
    return asyncio.run(work)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Cells may hold a stranger's text, which must not drive the terminal."""
    first, *others = headings
    columns = [Column(first, no_wrap=True), *(Column(name, overflow="fold") for name in others)]
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    Console().print(table)
