"""Prints a whole table, with each column as wide as its cells."""

from collections.abc import Iterable, Sequence

from rich.cells import cell_len

from triage_cli.columns import print_cells
from triage_cli.terminal import printable


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints a table. Only the last column wraps, so it should hold the longest text."""
    table = [[printable(cell) for cell in row] for row in (headings, *rows)]
    *widths, _ = (max(map(cell_len, column)) for column in zip(*table, strict=True))
    for row in table:
        print_cells(row, widths)
