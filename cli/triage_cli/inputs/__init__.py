"""Reads users' files into records for `tickets.inbound`, one at a time."""

import base64
import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from io import BufferedReader
from pathlib import Path

from triage_cli import bootstrap
from triage_cli.inputs import exports, json_files, mail_files
from triage_cli.inputs.items import ANONYMOUS, AcceptedInput, BadInput, Item, Source, to_record
from triage_shared.errors import UserError
from triage_shared.profile.locales import Locale

__all__ = ["BadInput", "read_inputs", "ticket_by_hand"]

_KINDS = {
    ".eml": "eml",
    ".mbox": "mbox",
    ".mbx": "mbox",
    ".json": "json",
    ".jsonl": "json",
    ".ndjson": "json",
    ".csv": "csv",
    ".tsv": "csv",
}
_SAVE_AS = {".msg": ".eml", ".pst": ".mbox", ".xlsx": ".csv", ".xls": ".csv", ".ods": ".csv"}

Open = Callable[[str, Path, BufferedReader], Source]


def _kind(source: Source, named: bool) -> str | None:
    """Finds a file's format from its suffix, or else its content.

    A file in a folder with an unknown suffix is read only if it is mail.
    """
    if source.suffix in _SAVE_AS:
        raise UserError(
            f"Triage does not read {source.suffix}; save it as {_SAVE_AS[source.suffix]}"
        )
    if kind := _KINDS.get(source.suffix):
        return kind
    head = source.head()
    if head.startswith("From ") and mail_files.is_mail(head.partition("\n")[2].encode()):
        return "mbox"
    if mail_files.is_mail(head.encode()):
        return "eml"
    if not named:
        return None
    if "\0" in head or head.startswith("%PDF"):
        raise UserError("it is no .eml, .mbox, .json, .jsonl or .csv file")
    # The first line of a batch may be a bad one.
    return "json" if head.startswith(("{", "[")) or '\n{"' in head[:1000] else "csv"


def _read(source: Source, named: bool) -> Iterator[Item]:
    if not (kind := _kind(source, named)):
        return
    if not source.head():
        raise UserError("it is empty")
    readers = {
        "eml": mail_files.read_eml,
        "mbox": mail_files.read_mbox,
        "json": json_files.read_json,
        "csv": exports.read_csv,
    }
    yield from readers[kind](source)


def _read_file(path: Path, source: Open, named: bool) -> Iterator[Item]:
    piped = str(path) == "-"
    name = "standard input" if piped else str(path)
    try:
        with open(sys.stdin.fileno() if piped else path, "rb", 65536, closefd=not piped) as stream:
            assert isinstance(stream, BufferedReader)
            yield from _read(source(name, path, stream), named)
    except OSError as error:
        yield BadInput(name, None, error.strerror or str(error))
    except UserError as error:
        yield BadInput(name, None, str(error))


def _read_folder(folder: Path, source: Open) -> Iterator[Item]:
    try:
        entries = sorted(folder.iterdir())
    except OSError as error:
        yield BadInput(str(folder), None, error.strerror or str(error))
        return
    maildir = (folder / "cur").is_dir() and (folder / "new").is_dir()
    for entry in entries:
        if entry.name == "__MACOSX" or (maildir and entry.name == "tmp"):
            continue
        if entry.is_dir():  # The names of a Maildir's subfolders start with a dot.
            if not entry.is_symlink() and (maildir or not entry.name.startswith(".")):
                yield from _read_folder(entry, source)
        elif entry.is_file() and not entry.name.startswith((".", "~$")):
            yield from _read_file(entry, source, named=False)


def read_inputs(
    paths: Iterable[Path | str], locale: Locale | None = None, past: bool = False
) -> Iterator[Item]:
    """Yields each ticket in order. Unreadable input yields a `BadInput`, and reading goes on."""
    limit = bootstrap.limits().max_message_bytes
    source = partial(Source, limit=limit, locale=locale or Locale(), past=past)
    for path in map(Path, paths):
        folder = str(path) != "-" and path.is_dir()
        found = False
        for item in _read_folder(path, source) if folder else _read_file(path, source, named=True):
            found = True
            yield item
        if not found:
            yield BadInput(str(path), None, "it holds no tickets")


def ticket_by_hand(
    text: str | None, pdfs: Sequence[Path] = (), sender: str | None = None, subject: str | None = ""
) -> AcceptedInput:
    """Builds a ticket from the command line's options.

    Raises `UserError` for an empty or oversized ticket, and `OSError` for a missing file.
    """
    limit = bootstrap.limits().max_message_bytes
    if sum(path.stat().st_size for path in pdfs) > limit:
        raise UserError(f"the files are over the limit of {limit:,} bytes")
    attachments = [
        {"filename": path.name, "content_base64": base64.b64encode(path.read_bytes()).decode()}
        for path in pdfs
    ]
    ticket = {
        "from": sender or ANONYMOUS,
        "subject": subject,
        "body": text,
        "attachments": attachments,
    }
    return to_record(json.dumps(ticket, ensure_ascii=False).encode(errors="replace"))
