"""Reads `examples/*.csv`: past tickets with their labels, which the classifier learns from."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from triage_shared.errors import UserError
from triage_shared.profile.model import BUILT_IN_SIGNALS, Config
from triage_shared.tables import column_key, read_table

_COLUMNS = {
    "text": ("body", "message", "description", "content", "ticket"),
    "label": ("category", "intent", "topic", "type"),
    "subject": ("title",),
}
_MARK = re.compile(r"\{([\w ]+): ?([^{}]*)\}")
_YES = ("1", "true", "yes", "y", "x")


@dataclass(frozen=True, slots=True)
class Span:
    start: int
    end: int
    names: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Example:
    """With `spans`, every request and signal in the text is marked. Else only `flags` are known."""

    text: str
    label: str
    spans: tuple[Span, ...]
    flags: dict[str, bool]
    answers: tuple[str, ...] | None  # None where unknown; empty where no policy line answers


def labelled_rows(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """A file's rows, with any subject column put at the head of the text."""
    for line, row in read_table(path, _COLUMNS, required=("text", "label")):
        if row[""]:
            raise UserError(f"{path}:{line}: more cells than columns; put quotes around the text")
        text = f"{row.pop('subject', '')}\n{row.get('text', '')}".replace("\r\n", "\n").strip()
        yield line, row | {"text": text, "label": row.get("label", "")}


def _unmark(marked: str, known: Collection[str]) -> tuple[str, tuple[Span, ...]]:
    """`{return faulty: It is dead.}` marks words. Other braces are just text."""
    text, spans, done = "", [], 0
    for mark in _MARK.finditer(marked):
        names = tuple(mark[1].split())
        if names and all(name in known for name in names):
            text += marked[done : mark.start()]
            spans.append(Span(len(text), len(text) + len(mark[2]), names))
            text += mark[2]
            done = mark.end()
    return text + marked[done:], tuple(spans)


def example_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("examples/*") if path.suffix.lower() == ".csv")


def read_examples(
    paths: Iterable[Path], config: Config, policies: Collection[str], problems: list[str]
) -> list[Example]:
    signals = (*BUILT_IN_SIGNALS, *config.signals)
    known = {*signals, *config.categories}
    categories = {column_key(name): name for name in config.categories}
    examples = []
    for path in paths:
        try:
            rows = list(labelled_rows(path))
        except UserError as error:
            problems.append(str(error))
            continue
        for line, row in rows:
            place = f"examples/{path.name}:{line}"
            text, spans = _unmark(row["text"], known)
            cited = row.get("answer", "").split()
            answers = tuple(name for name in cited if name.lower() != "none")
            problems += [f"{place}: no policy line is {a}" for a in answers if a not in policies]
            label = categories.get(column_key(row["label"]))
            if label is None:
                problems.append(f"{place}: the label `{row['label']}` is no category")
            elif not text.strip():
                problems.append(f"{place}: the text is empty")
            else:
                flags = {name: row[name].lower() in _YES for name in signals if row.get(name)}
                examples.append(Example(text, label, spans, flags, answers if cited else None))
    return examples


def write_examples(path: Path, rows: Sequence[dict[str, str]]) -> None:
    """A leading quote keeps a customer's `=1+1` from running in a spreadsheet."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]) if rows else ["text", "label"])
        writer.writeheader()
        for row in rows:
            writer.writerow(
                {k: f"'{v}" if v.startswith(tuple("=+-@")) else v for k, v in row.items()}
            )
