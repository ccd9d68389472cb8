"""Reads users' text and CSV files as editors, spreadsheets and help desks save them."""

import codecs
import csv
import itertools
import re
from collections import Counter, deque
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TextIO

import webencodings

from triage_shared.errors import UserError

_SEPARATORS = ",;\t|"
_TITLE_ROWS = 20

csv.field_size_limit(2**31 - 1)


def column_key(heading: str) -> str:
    """`Received At`, `received-at` and `RECEIVED_AT` are one column."""
    return re.sub(r"[\W_]+", "_", heading.lower()).strip("_")


def read_text(path: Path) -> str:
    return decode_text(path.read_bytes(), path)


def decode_text(data: bytes, source: Path | str) -> str:
    """Decodes UTF-8, or the encoding that a byte order mark names."""
    try:
        text: str = webencodings.decode(data, "utf-8", errors="strict")[0]
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise _not_utf8(source, line) from None
    return text


def filled_lines(text: str) -> Iterator[tuple[int, str]]:
    """Yields each non-blank line with its number, dropping the byte order marks of joined files."""
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        if line := line.lstrip("\ufeff").strip():
            yield number, line


def _not_utf8(source: Path | str, line: int) -> UserError:
    return UserError(f"{source}: line {line} is not UTF-8; save the file as UTF-8")


def _open_text(path: Path) -> TextIO:
    """Opens a file of any size, decoding it as `read_text` does."""
    with path.open("rb") as file:
        wide = file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
        file.seek(0)
        for number, line in enumerate(() if wide else file, 1):
            try:
                line.decode()
            except UnicodeDecodeError:
                raise _not_utf8(path, number) from None
    return path.open(encoding="utf-16" if wide else "utf-8-sig", errors="replace", newline="")


def _rows(source: TextIO, separator: str) -> Iterator[tuple[int, list[str] | None]]:
    """Yields each row with its line. A row with a stray quote is None, and later rows are read."""
    again: deque[str] = deque()
    taken: list[str] = []

    def next_line() -> str:
        taken.append(again.popleft() if again else source.readline())
        return taken[-1]

    reader = partial(csv.reader, delimiter=separator, skipinitialspace=True)
    line = 1
    while (row := next(reader(iter(next_line, "")), None)) is not None:
        try:
            yield line, row if len(taken) == 1 else next(reader(taken, strict=True))
        except csv.Error:
            yield line, None
            again.extendleft(filter(None, reversed(taken[1:])))
            del taken[1:]
        line += len(taken)
        taken.clear()


def read_table(
    path: Path, columns: Mapping[str, Sequence[str]], required: Sequence[str]
) -> Iterator[tuple[int, dict[str, str]]]:
    """Yields each row that is not empty, with the line it starts on.

    `columns` gives the other headings that a column may have, best first. The header is the first
    row that holds every `required` column. Cells beyond the header stand under the key "", as
    does the quote of a row that never closes it. A heading that repeats is numbered from `_2`.
    """
    with _open_text(path) as source:
        for separator in _SEPARATORS:
            source.seek(0)
            rows = _rows(source, separator)
            for _, row in itertools.islice(rows, _TITLE_ROWS):
                header = _name_columns(row or (), columns)
                if set(required) <= set(header):
                    for line, raw in rows:
                        cells = [cell.strip() for cell in raw or ()]
                        if raw is None:
                            yield line, {"": '"'}
                        elif any(cells) and raw != row:  # Joined exports repeat the header.
                            named = dict(zip(header, cells, strict=False))
                            yield line, named | {"": "".join(cells[len(header) :])}
                    return
    raise UserError(f"{path}: no header row with the columns {' and '.join(required)}")


def _name_columns(row: Sequence[str], columns: Mapping[str, Sequence[str]]) -> list[str]:
    keys = [column_key(cell[:100]) for cell in row]
    for name, others in columns.items():
        if found := next((key for key in (name, *others) if key in keys), None):
            keys[keys.index(found)] = name
    seen: Counter[str] = Counter()
    for place, key in enumerate(keys):  # Jira gives each comment and each label a column.
        seen[key] += 1
        keys[place] = f"{key}_{seen[key]}" if key and seen[key] > 1 else key
    return keys
