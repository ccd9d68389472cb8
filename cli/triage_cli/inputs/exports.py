"""Tickets as spreadsheets and help desks export them, under their own names for each field."""

import json
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from triage_cli.inputs.comments import is_comment_column, read_conversation, without_jira_nesting
from triage_cli.inputs.dates import order_shown, read_time
from triage_cli.inputs.items import ANONYMOUS, BadInput, Exported, Item, Source
from triage_cli.settings import DateOrder
from triage_shared.errors import UserError
from triage_shared.text.tables import column_key, read_table

# Each field's other names, best first. A nested JSON key is its path: `requester.email`.
_OTHER_NAMES = {
    "id": "ticket_id ticket_number ticket_no case_number case_id conversation_id issue_key number"
    " ticket",
    "from": "from_email from_address sender_email requester_email requester_email_address"
    " customer_email contact_email user_email reporter_email author_email source_author_email"
    " primary_customer_email reporter_email_address"
    " via_source_from_address from_emailaddress_address web_email suppliedemail email e_mail"
    " email_address e_mail_address sender requester customer reporter",
    "subject": "ticket_subject title summary source_subject",
    "body": "description_text description ticket_description plain_body body_plain body_text"
    " text_body text message content body_content source_body message_body email_body html_body"
    " body_html html comment comment_body details",
    "received_at": "received received_date date_received received_time receiveddatetime created_at"
    " created created_time created_date createddate date_created create_date created_on"
    " date_time_opened opened_at requested timestamp date_time date",
    "sender_auth": "",
    "attachments": "attachment",
    "message_id": "internetmessageid",
    "references": "in_reply_to",
    "case_ref": "",
}
_COLUMNS = {name: others.split() for name, others in _OTHER_NAMES.items()}
# Past tickets may come from a data set, which has further names for the text.
_PAST_COLUMNS = _COLUMNS | {
    "id": [name for name in _COLUMNS["id"] if name != "ticket"],
    "body": [*_COLUMNS["body"], "ticket", "question", "query", "utterance"],
}
_FIELDS = {key.replace("_", ""): name for name in _COLUMNS for key in (name, *_COLUMNS[name])}
# This matches six words, but no user agent.
_PROSE = re.compile(r"(?<!\S)(?:[^\s/=]+\s+){5}[^\s/=]+(?!\S)")
_RENAME = "body or text; if `{}` is it, rename it"


def is_ticket_field(name: str) -> bool:
    """Returns whether a column holds a part of the ticket itself, such as its sender or date."""
    return name.replace("_", "") in _FIELDS


def _flatten(value: Mapping[str, Any], prefix: str = "", levels: int = 4) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, inner in value.items():
        name = f"{prefix}{column_key(key[:100])}"
        if isinstance(inner, dict) and levels and name not in ("attachment", "attachments"):
            flat |= _flatten(inner, f"{name}_", levels - 1)
        else:
            flat[name] = inner
    return flat


def _attachments(value: Any) -> list[Any]:
    """Returns the files. One that is only named is kept empty, so that the decision lists it."""
    if isinstance(value, str):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            value = [name.strip() for name in value.replace(";", ",").split(",") if "." in name]
    files: list[dict[str, Any]] = []
    for file in value if isinstance(value, list) else [value]:
        if isinstance(file, str):
            files.append({"filename": file.partition("?")[0], "content_base64": ""})
        elif isinstance(file, dict):
            name = file.get("filename") or file.get("file_name") or file.get("name")
            content = file.get("content_base64") or file.get("contentBytes") or file.get("content")
            files.append(file | {"filename": name, "content_base64": content or ""})
    return files


def _unknown_text(cells: Mapping[str, Any]) -> str | None:
    """Finds an unrecognised column of prose, which would otherwise be silently ignored."""
    fields = {name: _FIELDS.get(name.replace("_", "")) for name in sorted(cells)}
    others = () if "body" in fields.values() else [name for name in fields if not fields[name]]
    texts = (
        name for name in others if isinstance(cells[name], str) and not is_comment_column(name)
    )
    return next((name for name in texts if _PROSE.search(cells[name][:2000])), None)


def export_item(
    source: Source,
    line: int,
    row: Mapping[str, Any],
    order: Callable[[], DateOrder | None] = lambda: None,
) -> Item:
    cells = _flatten(without_jira_nesting(row))
    conversation = read_conversation(cells)
    if not conversation.written and (name := _unknown_text(cells)):
        return BadInput(source.name, line, f"no key is named {_RENAME.format(name)}")
    flat = {name.replace("_", ""): v for name, v in cells.items() if v not in (None, "")}
    ticket: dict[str, Any] = {}
    for name, others in _COLUMNS.items():
        keys = (key.replace("_", "") for key in (name, *others))
        values = [flat[key] for key in keys if key in flat]
        if name == "from":  # One column may hold the name, and another the address.
            values.sort(key=lambda value: "@" not in str(value))
        if values:
            ticket[name] = values[0]
    first, *later = conversation.customers_words(str(ticket.get("body", "")))
    ticket |= {"body": first} if first else {}
    if source.past:
        ticket["from"] = ticket["from"] if "@" in str(ticket.get("from")) else ANONYMOUS
    elif later:
        ticket["later_messages"] = later
    if isinstance(ticket.get("references"), str):
        ticket["references"] = ticket["references"].split()
    if files := _attachments(ticket.pop("attachments", [])) + _attachments(
        [] if source.past else conversation.files
    ):
        ticket["attachments"] = files
    try:
        if (time := ticket.pop("received_at", None)) is not None:
            ticket["received_at"] = read_time(str(time).strip(), order, source.locale).isoformat()
    except UserError as error:
        if not source.past:
            return BadInput(source.name, line, str(error))
    value = json.dumps(ticket, ensure_ascii=False).encode(errors="replace")
    return source.item(line, value, exported=Exported(source.name, line, cells, conversation.reply))


def _read_rows(source: Source, path: Path) -> Iterator[Item]:
    def rows() -> Iterator[tuple[int, dict[str, str]]]:
        if not source.past:
            return read_table(path, _COLUMNS, ["from"])
        with suppress(UserError):
            next(read_table(path, _PAST_COLUMNS, ["body"]), None)
            return read_table(path, _PAST_COLUMNS, ["body"])
        return read_table(path, _PAST_COLUMNS, ["subject"])  # Zendesk's CSV has no description.

    order = cache(lambda: order_shown(row.get("received_at", "") for _, row in rows()))
    try:
        for line, row in rows():
            if row.pop(""):
                cause = "the row has more cells than the header, or a quote that is never closed"
                yield BadInput(source.name, line, cause)
            elif column := _unknown_text(row):
                raise UserError(f"no column is named {_RENAME.format(column)}")
            else:
                yield export_item(source, line, row, order)
    except UserError as error:
        cause = str(error).removeprefix(f"{path}: ")
        yield BadInput(
            source.name,
            None,
            cause.replace("columns subject", "column text, description or subject"),
        )


def read_csv(source: Source) -> Iterator[Item]:
    if source.stream.seekable() and source.name == str(source.path):
        yield from _read_rows(source, source.path)
        return
    with tempfile.NamedTemporaryFile() as copy:  # A pipe can be read only once.
        shutil.copyfileobj(source.stream, copy)
        copy.flush()
        yield from _read_rows(source, Path(copy.name))
