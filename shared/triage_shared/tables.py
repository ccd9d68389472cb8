"""Reads a CSV file as spreadsheets and help desks save it."""

import csv
import io
import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import webencodings

from triage_shared.errors import UserError

_SEPARATORS = ",;\t|"
_TITLE_ROWS = 20

csv.field_size_limit(2**31 - 1)


def column_key(heading: str) -> str:
    """`Received At`, `received-at` and `RECEIVED_AT` are one column."""
    return re.sub(r"[\W_]+", "_", heading.lower()).strip("_")


def read_text(path: Path) -> str:
    """UTF-8, or whatever a byte order mark says."""
    try:
        text: str = webencodings.decode(path.read_bytes(), "utf-8", errors="strict")[0]
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UserError(f"{path}: line {line} is not UTF-8; save the file as UTF-8") from None
    return text


def read_table(
    path: Path, columns: Mapping[str, Sequence[str]], required: Sequence[str]
) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row that is not empty, with the line it starts on.

    `columns` gives the other headings that a column may have, best first. The header is the first
    row that holds every `required` column. Cells beyond the header stand under the key "".
    """
    source = io.StringIO(read_text(path), newline="")
    for separator in _SEPARATORS:
        source.seek(0)
        reader = csv.reader(source, delimiter=separator, skipinitialspace=True)
        for row in itertools.islice(reader, _TITLE_ROWS):
            header = _name_columns(row, columns)
            if set(required) <= set(header):
                line = reader.line_num + 1
                for raw in reader:
                    cells = [cell.strip() for cell in raw]
                    if any(cells) and raw != row:  # joined exports repeat the header
                        named = dict(zip(header, cells, strict=False))
                        yield line, named | {"": "".join(cells[len(header) :])}
                    line = reader.line_num + 1
                return
    raise UserError(f"{path}: no header row with the columns {' and '.join(required)}")


def _name_columns(row: Sequence[str], columns: Mapping[str, Sequence[str]]) -> list[str]:
    keys = [column_key(cell[:100]) for cell in row]
    for name, others in columns.items():
        if found := next((key for key in (name, *others) if key in keys), None):
            keys[keys.index(found)] = name
    return keys
