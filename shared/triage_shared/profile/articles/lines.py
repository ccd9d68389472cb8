"""Finds the headings, lists and tables of text that has only lines: a text file or a PDF."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from triage_shared.profile.articles.blocks import MINOR, Block, Heading, Items, Paragraph, Table

_MARKER = re.compile(r"(?:([-*•◦▪●–\x7f\uf0b7])|\(?\d{1,2}(?:\.\d{1,2})*[.)]|\(?[a-z]\))\s+")
_CLAUSE = re.compile(r"\d{1,2}(?:\.\d{1,2})+\s+(?=[A-Z])")
_UNDERLINE = re.compile(r"[-=_*~+|: ]{3,}")
_CELL_GAP = re.compile(r"\s*[\t|]\s*|(?<![.!?])\s{2,}|\s{3,}")
_STOPS = tuple('.!?:;"”)')
_HEADING_WORDS = 9


@dataclass(frozen=True)
class TextLine:
    text: str  # In a table's row, tabs, bars or runs of spaces separate the cells.
    after_gap: bool = False
    level: int | None = None  # Only a heading has a level.


def text_lines(text: str) -> list[TextLine]:
    lines: list[TextLine] = []
    gap = True
    for row in map(str.strip, text.splitlines()):
        if _UNDERLINE.fullmatch(row):
            if not gap and lines[-1].after_gap and len(_cells(lines[-1])) == 1:
                lines[-1] = TextLine(lines[-1].text, True, 1 if "=" in row else 2)
        elif marked := re.fullmatch(r"(#{1,6}) +(.+)", row):
            lines.append(TextLine(marked[2], True, len(marked[1])))
        elif row:
            lines.append(TextLine(row, gap))
        gap = not row
    return lines


def _marker(text: str) -> re.Match[str] | None:
    return _CLAUSE.match(text) or _MARKER.match(text)


def _unmarked(text: str) -> str:
    return text[marker.end() :] if (marker := _marker(text)) else text


def _cells(line: TextLine) -> list[str]:
    return _CELL_GAP.split(_unmarked(line.text).strip("| "))


def _is_heading(
    line: TextLine, before: TextLine | None, after: TextLine | None, width: int
) -> bool:
    """Returns whether the line is short, has no stop, and stands between two sentences."""
    marker = _marker(line.text)
    if not after or (marker and marker.lastindex) or line.text.endswith(tuple(".,;:!")):
        return False
    if marker and (next_marker := _marker(after.text)) and next_marker.re is marker.re:
        return False
    starts = not before or line.after_gap or before.text.endswith((".", "!")) or before.level
    listed = before is not None and before.text.endswith(":")
    short = len(line.text.split()) <= _HEADING_WORDS and len(line.text) < 0.8 * width
    return bool(starts) and short and not listed and not after.text[0].islower()


def _prose(lines: Sequence[TextLine], width: int, table: TextLine | None = None) -> Iterator[Block]:
    """Joins the lines that were only wrapped. `table` is the row that follows them, if any."""
    joined: list[TextLine] = []
    for n, line in enumerate(lines):
        before, after = lines[n - 1] if n else None, lines[n + 1] if n + 1 < len(lines) else table
        if line.level or _is_heading(line, joined[-1] if joined else None, after, width):
            joined.append(TextLine(line.text, True, line.level or (MINOR if n else MINOR - 1)))
            continue
        if before and not (joined[-1].level or line.after_gap or _marker(line.text)):
            had_room = len(before.text) + len(line.text.split()[0]) < 0.9 * width
            if not had_room or line.text[0].islower():
                joined[-1] = TextLine(f"{joined[-1].text} {line.text}")
                continue
        joined.append(line)

    def kind(line: TextLine) -> str:
        marker = None if line.level else _MARKER.match(line.text)
        return "" if not marker else "bullets" if marker[1] else "numbers"

    for listed, some in groupby(joined, kind):
        texts = [(line.level, " ".join(_unmarked(line.text).split())) for line in some]
        if listed:
            yield Items([text for _, text in texts], listed == "numbers")
        else:
            yield from (Heading(level, text) if level else Paragraph(text) for level, text in texts)


def read_lines(lines: Sequence[TextLine]) -> list[Block]:
    """Groups lines into blocks. Consecutive lines with the same number of cells form a table."""
    width = min(max([60, *(len(line.text) for line in lines)]), 130)
    blocks: list[Block] = []
    prose: list[TextLine] = []
    for count, group in groupby(lines, lambda line: len(_cells(line))):
        some = list(group)
        if count > 1 and len(some) > 1:
            rows = list(map(_cells, some))
            named = not (count == 2 and re.search(r"\d|\.$", rows[0][1]))
            blocks += [
                *_prose(prose, width, some[0]),
                Table(rows[0] if named else [], rows[named:]),
            ]
            prose = []
        else:
            prose += some
    return [*blocks, *_prose(prose, width)]
