"""Reads a tool's result, in each of the forms that servers use."""

import base64
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any, cast, get_args

from pydantic_core import PydanticSerializationError, from_json, to_json

from triage_schemas.findings import ToolErrorKind
from triage_shared.profile.model import Lookup
from triage_tools.failure import KIND_KEY, ToolFailureError

if TYPE_CHECKING:
    from mcp_types import CallToolResult

# A record travels through every later stage, so it may have only this many bytes.
_LARGEST = 250_000
_ENVELOPE = 120  # The JSON parser allows 200 levels, and this many are reserved for the envelope.
NO_TOOL = re.compile(r"unknown tool|no such tool|\btool \S+ not found", re.IGNORECASE)


def _parsed(text: str) -> Any:
    """Parses the text as JSON, or returns it unchanged if it is not JSON."""
    try:
        return from_json(text.strip() or "null")
    except ValueError:
        return text


def _embedded(result: "CallToolResult") -> Iterator[str]:
    """Yields the text of each embedded resource. A binary one must be declared as JSON."""
    for resource in (part.resource for part in result.content if part.type == "resource"):
        if hasattr(resource, "text"):
            yield resource.text
        elif "json" in (resource.mime_type or ""):
            with suppress(ValueError):
                yield base64.b64decode(resource.blob).decode()


def _holds_record(text: str) -> bool:
    return isinstance(_parsed(text), dict | list)


def content_of(result: "CallToolResult") -> Any:
    """Returns the structured content, else the text or embedded JSON. Raises `ToolFailureError`."""
    texts = [part.text for part in result.content if part.type == "text"]
    if result.is_error:
        kind = (result.meta or {}).get(KIND_KEY)
        known = kind in get_args(ToolErrorKind)
        raise ToolFailureError(cast(ToolErrorKind, kind) if known else "refused", " ".join(texts))
    if (content := result.structured_content) is None:
        if (embedded := list(_embedded(result))) and not any(map(_holds_record, texts)):
            texts = list(filter(_holds_record, embedded)) or texts or embedded
        if result.content and not texts:
            raise ToolFailureError("bad_result", "the result holds no text")
        # Several text parts form a list, with one item for each part.
        content = [*map(_parsed, texts)] if len(texts) > 1 else "".join(texts)
    elif isinstance(content, dict) and content.keys() == {"result"}:
        content = content["result"]  # The SDK wraps any result that is not an object.
    return _parsed(content) if isinstance(content, str) else content


def says_absent(lookup: Lookup, message: str) -> bool:
    """`Order not found` is an answer. `Tool not found` or a proxy's 404 is a failure."""
    failure = message.startswith("MCPError") or NO_TOOL.search(message)
    return not failure and bool(lookup.not_found.search(message[:300]))


def is_absent(lookup: Lookup, result: Any) -> bool:
    """Returns whether the result means "not found". Errors and prose raise `ToolFailureError`."""
    if isinstance(result, str) and result:
        if says_absent(lookup, result):
            return True
        # Prose cannot be checked for its owner, so it is never passed on.
        raise ToolFailureError("bad_result", "the result is not JSON")
    if isinstance(result, dict) and result.get("error") and "id" not in result:
        raise ToolFailureError("refused", f"{result['error']} {result.get('message', '')}".strip())
    return not result or (isinstance(result, dict) and result.get("found") is False)


def storable(record: Any) -> Any:
    """Returns the record as plain JSON. Raises `ToolFailureError` if it is too large or deep."""
    if not isinstance(record, dict | list):
        raise ToolFailureError("bad_result", "the result is not a record")
    try:
        if len(data := to_json(record, inf_nan_mode="null")) > _LARGEST:
            raise ToolFailureError("bad_result", f"the record is over {_LARGEST:,} bytes")
        if data.count(b"[") + data.count(b"{") > 200 - _ENVELOPE:
            from_json(b"[" * _ENVELOPE + data + b"]" * _ENVELOPE)
        return from_json(data)
    except (PydanticSerializationError, ValueError):
        raise ToolFailureError("bad_result", "the record is too deep, or is not JSON") from None
