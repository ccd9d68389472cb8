"""Reads a record whose value was too large for its topic, and so was put in the blob store."""

import hashlib
import os
import re
from collections.abc import Mapping
from datetime import date
from pathlib import Path

from triage_schemas import topics
from triage_schemas.decision import Decision

FORMAT = "v1"
_REFERENCE = re.compile(r"sha256:([0-9a-f]{64})")


def reference_of(content: bytes) -> str:
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


def blob_name(prefix: str, reference: str, until: date | None = None) -> str:
    """Returns a blob's path within the store. Raises `ValueError` for a malformed reference."""
    if not (match := _REFERENCE.fullmatch(reference)):
        raise ValueError("a blob reference is `sha256:` and 64 hex digits")
    return f"{prefix}{FORMAT}/{f'until/{until}' if until else match[1][:2]}/{match[1]}"


def _usual_store() -> str:
    share = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share")
    data = Path(os.environ.get("TRIAGE_DATA_DIR") or share / "triage")
    return os.environ.get("TRIAGE_BLOB_URL") or str(data / "blobs")


def read_decision(
    value: bytes | None,
    headers: Mapping[str, str],
    store: str | None = None,
    prefix: str | None = None,
) -> Decision:
    """Returns the decision in a record, with a blocking read if it is in the blob store.

    `store` is a folder or an s3:// URL. It and the topics' `prefix` default to Triage's own
    environment variables. Raises `OSError` if the blob is missing or damaged.
    """
    if not (reference := headers.get(topics.BLOB_HEADER)):
        return Decision.model_validate_json(value or b"")
    import fsspec

    day = headers.get(topics.BLOB_UNTIL_HEADER)
    prefix = os.environ.get("TRIAGE_TOPIC_PREFIX", "") if prefix is None else prefix
    files, root = fsspec.url_to_fs((store or _usual_store()).rstrip("/"))
    name = blob_name(prefix, reference, date.fromisoformat(day) if day else None)
    content = files.cat_file(f"{root}/{name}")
    if reference_of(content) != reference:
        raise OSError(f"the blob {reference} is damaged")
    return Decision.model_validate_json(content)
