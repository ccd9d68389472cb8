"""JSON: one ticket a line, or a document that holds one ticket or a list of them."""

import io
import json
import re
from collections.abc import Iterator
from functools import partial
from typing import Any, TextIO

from triage_cli.inputs.comments import has_comments
from triage_cli.inputs.exports import export_item
from triage_cli.inputs.items import AcceptedInput, BadInput, Item, Source
from triage_cli.inputs.json_stream import JsonStream
from triage_shared.errors import UserError

_LIST_NAMES = (
    "tickets",
    "results",
    "data",
    "items",
    "records",
    "conversations",
    "messages",
    "cases",
    "issues",
)
_TICKET_KEYS = frozenset(("from", "subject", "body", "description"))
# Matches an object up to the start of its list of tickets, if only plain values come before it.
_WRAPPER = re.compile(
    rf'\{{(?:(?!"(?:{"|".join(_TICKET_KEYS)})"\s*:)[^{{}}\[\]])*?'
    rf'"(?:{"|".join(_LIST_NAMES)})"\s*:\s*\[',
    re.I,
)
_NOT_UTF8 = re.compile("[\udc80-\udcff]")
_OFFSET = re.compile(r":\d\d(?:\.\d+)?(?:[Zz]|[+-]\d\d:?\d\d)$")
_OWN_FORM = {"id", "received_at", "from", "subject", "body", "sender_auth", "attachments"}
_DECODER = json.JSONDecoder(strict=False)
_SAVE_AS_UTF8 = "it is not UTF-8; save the file as UTF-8"


def _ticket(source: Source, line: int, value: dict[str, Any], text: str | None) -> Item:
    """A ticket in Triage's own form is passed on unchanged. Any other is read as an export."""
    own_form = "from" in value and ("body" in value or value.keys() <= _OWN_FORM)
    # pydantic would read 20261120, or a spreadsheet's serial number, as seconds since 1970.
    time = str(value.get("received_at") or "-")
    local = source.locale.timezone and value.get("received_at") and not _OFFSET.search(time)
    if own_form and "-" in time and not (local or source.past or has_comments(value)):
        item = source.item(line, (text or json.dumps(value)).encode())
        if isinstance(item, AcceptedInput):
            return item
    return export_item(source, line, value)


def _items(source: Source, line: int, value: Any, text: str | None = None) -> Iterator[Item]:
    if text and not text.isascii() and _NOT_UTF8.search(text):
        yield BadInput(source.name, line, _SAVE_AS_UTF8)
    elif not isinstance(value, dict):
        yield BadInput(source.name, line, "a ticket is a JSON object")
    elif "from" in value or "subject" in value:
        yield _ticket(source, line, value, text)
    elif isinstance(value.get("ticket"), dict):
        yield _ticket(source, line, value["ticket"], None)
    elif isinstance(page := value.get("_embedded"), dict) and "conversations" in page:
        yield from _items(source, line, page)  # Help Scout pages its exports this way.
    elif name := next((name for name in _LIST_NAMES if isinstance(value.get(name), list)), None):
        for one in value[name]:
            yield from _items(source, line, one)
    else:
        yield export_item(source, line, value)


def _problem(error: ValueError | RecursionError) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"it is not JSON: {error.msg.removesuffix(' at')} at column {error.colno}"
    return "it is nested too deeply, or holds too long a number"


def _read_lines(source: Source, text: TextIO) -> Iterator[Item]:
    read_line = partial(text.readline, source.limit + 1)
    for number, line in enumerate(iter(read_line, ""), 1):
        if len(line) > source.limit:
            while line and not line.endswith("\n"):
                line = read_line()
            yield source.too_large(number)
        elif line := line.strip("\ufeff\x1a\x1e \t\n").removesuffix(","):
            try:
                value = _DECODER.decode(line)
            except (ValueError, RecursionError) as error:
                yield BadInput(source.name, number, _problem(error))
            else:
                yield from _items(source, number, value, line)


def _is_wrapped(fields: dict[str, Any], key: str) -> bool:
    """Returns whether the list under `key` holds the tickets, and is not part of one ticket."""
    nested = any(isinstance(value, dict | list) for value in fields.values())
    return (
        key.lower() in _LIST_NAMES
        and not nested
        and _TICKET_KEYS.isdisjoint(map(str.lower, fields))
    )


def _read_document(source: Source, text: TextIO) -> Iterator[Item]:
    stream = JsonStream(text, source.limit, _is_wrapped)
    try:
        for line, value in stream.values():
            try:
                if _NOT_UTF8.search(json.dumps(value, ensure_ascii=False)):
                    yield BadInput(source.name, line, _SAVE_AS_UTF8)
                else:
                    yield from _items(source, line, value)
            except RecursionError as error:
                yield BadInput(source.name, line, _problem(error))
    except UserError as error:
        yield BadInput(source.name, stream.line, f"{error}; the rest was not read")


def _is_document(head: str) -> bool:
    """Tells a JSON document from JSON Lines by content, because files are often misnamed."""
    first, _, rest = (part.strip() for part in head.partition("\n"))
    if _WRAPPER.match(head) or first == "{":
        return True
    if first.startswith("["):
        return not (first.endswith("]") and rest.startswith("{"))
    return first.startswith("{") and rest.startswith(('"', ",", "}"))


def read_json(source: Source) -> Iterator[Item]:
    whole = _is_document(source.head())
    text = io.TextIOWrapper(source.stream, source.encoding, errors="surrogateescape")
    try:
        yield from (_read_document if whole else _read_lines)(source, text)
    except UnicodeError:
        yield BadInput(source.name, None, "its UTF-16 is damaged; the rest was not read")
