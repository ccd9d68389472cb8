"""Reads `examples/*.csv`: past tickets with their labels, which the classifier learns from."""

import csv
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from triage_shared.errors import UserError
from triage_shared.profile.model import BUILT_IN_SIGNALS, Config
from triage_shared.text.tables import column_key, read_table

_COLUMNS = {
    "text": ("body", "message", "description", "content", "ticket"),
    "label": ("category", "intent", "topic", "type"),
    "subject": ("title",),
}
_MARK = re.compile(r"\{([\w ]+): ?([^{}]*)\}")
_FLAGS = {
    **dict.fromkeys(("1", "1.0", "true", "t", "yes", "y", "x"), True),
    **dict.fromkeys(("0", "0.0", "false", "f", "no", "n", "none", "-"), False),
}
_FORMULA = tuple("=+-@")
_ENDS = 6_000  # This many characters are kept from each end of a long text, as in the classifier.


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
    answers: tuple[str, ...] | None  # This is None if unknown, and empty if no policy line answers.
    reply: str = ""  # An agent gave this answer. Personal details in it are masked.


def label_key(label: str) -> str:
    """`Card lost` and `card_lost` are one label; `C`, `C#` and `C++` are three."""
    plain = unicodedata.normalize("NFKC", label).casefold().removesuffix(".")
    return re.sub(r"(?<=\w)[\s_-]+(?=\w)", "_", plain)


def both_ends(text: str) -> str:
    return f"{text[:_ENDS]}\n{text[-_ENDS:]}" if len(text) > 2 * _ENDS + 1 else text


def unquoted(cell: str) -> str:
    """Removes the quote that keeps a spreadsheet from running the cell as a formula."""
    return cell[1:] if cell[:1] == "'" and cell[1:].startswith(_FORMULA) else cell


def _labelled_rows(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """Yields a file's rows with their line numbers. Any subject is put before the text."""
    for line, row in read_table(path, _COLUMNS, required=("text", "label")):
        if row[""]:
            raise UserError(f"{path}:{line}: more cells than columns; put quotes around the text")
        subject, body, label = (unquoted(row.get(key, "")) for key in ("subject", "text", "label"))
        text = both_ends(f"{subject}\n{body}".replace("\r\n", "\n").strip())
        yield line, row | {"text": text, "label": " ".join(label.split())}


def _unmark(marked: str, known: Collection[str]) -> tuple[str, tuple[Span, ...]]:
    """Turns marks such as `{return faulty: It is dead.}` into spans. Other braces stay text."""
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
    """Lists the example files, without the hidden and lock files of macOS and spreadsheets."""
    return sorted(folder.glob("examples/[!.~]*.[cC][sS][vV]"))


def read_examples(
    paths: Iterable[Path], config: Config, policies: Collection[str], problems: list[str]
) -> list[Example]:
    signals = {name: column_key(name) for name in (*BUILT_IN_SIGNALS, *config.signals)}
    known = {*signals, *config.categories}
    categories = {label_key(name): name for name in config.categories}
    examples = []
    unknown: set[str] = set()
    for path in paths:
        try:
            rows = list(_labelled_rows(path))
        except (UserError, OSError) as error:
            problems.append(str(error))
            continue
        for line, row in rows:
            place = f"{path.parent.name}/{path.name}:{line}"
            text, spans = _unmark(row["text"], known)
            cited = re.findall(r"[^\s,;]+", row.get("answer", ""))
            answers = tuple(name for name in cited if name.lower() != "none")
            problems += [f"{place}: no policy line is {a}" for a in answers if a not in policies]
            given = row["label"]
            label = given if given in config.categories else categories.get(label_key(given))
            if label is None:
                # Each unknown label is reported once, as an export may repeat it many times.
                if given not in unknown:
                    problems.append(f"{place}: the label `{given[:80]}` is no category")
                unknown.add(given)
            elif not text.strip():
                problems.append(f"{place}: the text is empty")
            else:
                # Any other word is ignored, so that a German `WAHR` (true) is never read as false.
                cells = {name: row.get(key, "").lower() for name, key in signals.items()}
                flags = {name: _FLAGS[cell] for name, cell in cells.items() if cell in _FLAGS}
                reply = unquoted(row.get("reply", ""))
                examples.append(
                    Example(text, label, spans, flags, answers if cited else None, reply)
                )
    return examples


def write_examples(path: Path, rows: Sequence[dict[str, str]]) -> None:
    """Writes a CSV file. A leading quote keeps a customer's `=1+1` from running as a formula."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]) if rows else ["text", "label"])
        writer.writeheader()
        for row in rows:
            writer.writerow({k: f"'{v}" if v.startswith(_FORMULA) else v for k, v in row.items()})
