"""JSON: one ticket a line, or a document that holds one ticket or a list of them."""

import io
import json
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from triage_cli.inputs.exports import export_item
from triage_cli.inputs.items import BadInput, Item, Source
from triage_shared.records import Record

_LIST_NAMES = (
    "tickets",
    "results",
    "data",
    "items",
    "records",
    "conversations",
    "messages",
    "cases",
)
_LIST_START = re.compile(rf'(?:\{{[^{{}}\[\]]*?"(?i:{"|".join(_LIST_NAMES)})"\s*:\s*)?\[')
_TICKET_KEY = re.compile(r'"(?i:from|subject|body|description)"\s*:')
_BETWEEN = re.compile(r"[\s,]*")
_NOT_UTF8 = re.compile("[\udc80-\udcff]")
_OWN_FORM = {"id", "received_at", "from", "subject", "body", "sender_auth", "attachments"}
_DECODER = json.JSONDecoder(strict=False)
_CHUNK = 65536


def _items(source: Source, line: int, value: Any, text: str | None = None) -> Iterator[Item]:
    """`text` is the value as it was written, which is kept where it is already a ticket."""
    if text and not text.isascii() and _NOT_UTF8.search(text):
        yield BadInput(source.name, line, "it is not UTF-8; save the file as UTF-8")
    elif not isinstance(value, dict):
        yield BadInput(source.name, line, "a ticket is a JSON object")
    elif isinstance(value.get("ticket"), dict) and "from" not in value:
        yield from _items(source, line, value["ticket"])
    elif (
        "from" not in value
        and (lists := [n for n in _LIST_NAMES if isinstance(value.get(n), list)])
        and "subject" not in value
    ):
        for one in value[lists[0]]:
            yield from _items(source, line, one)
    else:
        # A number, or digits, as the time would be read as seconds since 1970.
        dated = "-" in str(value.get("received_at") or "-")
        if dated and ("body" in value or value.keys() <= _OWN_FORM) and "from" in value:
            item = source.item(line, (text or json.dumps(value)).encode())
            if isinstance(item, Record):
                yield item
                return
        yield export_item(source, line, value)


def _problem(error: ValueError | RecursionError) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"it is not JSON: {error.msg.removesuffix(' at')} at column {error.colno}"
    return "it is nested too deeply, or holds too long a number"


def _read_lines(source: Source, text: io.TextIOWrapper) -> Iterator[Item]:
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


def _read_document(source: Source, text: io.TextIOWrapper) -> Iterator[Item]:
    """Values one after another. A list is read an element at a time, however long it is."""
    buffer, at, line, listed = "", 0, 1, ""
    while True:
        start = _BETWEEN.match(buffer, at).end()  # type: ignore[union-attr]  # it always matches
        line, at = line + buffer.count("\n", at, start), start
        if len(buffer) - at < _CHUNK and (more := text.read(_CHUNK * 2)):
            buffer, at = buffer[at:] + more, 0
            continue
        if at == len(buffer):
            if listed:
                yield BadInput(source.name, line, "the list of tickets is cut off")
            return
        opening = None if listed else _LIST_START.match(buffer, at, at + _CHUNK)
        if opening and not _TICKET_KEY.search(opening[0]):
            listed, end = opening[0], opening.end()
        elif listed and buffer[at] == "]":
            end = at + 1
            if listed != "[":  # the rest of the object around the list is read, and is no ticket
                buffer, at, listed = '{"tickets":[]' + buffer[end:], 0, "]"
                continue
            listed = ""
        else:
            try:
                value, end = _DECODER.raw_decode(buffer, at)
            except (ValueError, RecursionError) as error:
                if (held := len(buffer) - at) <= source.limit and (more := text.read(held)):
                    buffer, at = buffer[at:] + more, 0
                    continue
                line += buffer.count("\n", at, getattr(error, "pos", at))
                cause = (
                    source.too_large(line).cause
                    if held > source.limit and getattr(error, "pos", 0) in (at, len(buffer))
                    else _problem(error)
                )
                yield BadInput(source.name, line, f"{cause}; the rest of the file was not read")
                return
            yield from _items(source, line, value, buffer[at:end])
            listed = "" if listed == "]" else listed
        line, at = line + buffer.count("\n", at, end), end


def read_json(source: Source) -> Iterator[Item]:
    """The content tells which of the two forms it is, as files are often misnamed."""
    first, _, rest = source.head().partition("\n")
    first = first.strip()
    if source.suffix in (".jsonl", ".ndjson"):
        by_line = first not in ("{", "[") and not (
            first.startswith("[") and not rest.startswith("{")
        )
    else:
        whole_line = first.endswith("}") and first.startswith("{") and not _LIST_START.match(first)
        by_line = whole_line or (
            first.startswith('{"') and rest.startswith('{"') and not first.endswith("[")
        )
    text = io.TextIOWrapper(source.stream, source.encoding, errors="surrogateescape")
    try:
        yield from _read_lines(source, text) if by_line else _read_document(source, text)
    except UnicodeError:
        yield BadInput(source.name, None, "its UTF-16 is damaged; the rest was not read")
