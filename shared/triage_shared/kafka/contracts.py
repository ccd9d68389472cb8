"""Writes the JSON Schemas and the AsyncAPI document: `python -m` this module with a folder."""

import json
import re
import sys
from pathlib import Path
from typing import Any

from pydantic.json_schema import models_json_schema

from triage_schemas import topics
from triage_shared.kafka.layout import GROUPS, TOPICS
from triage_shared.kafka.runner import ENTERED_HEADER
from triage_shared.kafka.versions import RESTARTS_HEADER, VERSION_HEADER

_MODELS = tuple(dict.fromkeys(TOPICS.values()))
_HEADERS = {
    "traceparent": "W3C trace context, which the ticket's trace continues.",
    topics.BLOB_HEADER: "The value is in the blob store, under this `sha256:` reference.",
    topics.BLOB_UNTIL_HEADER: "The last day on which that blob is kept, where it has one.",
    topics.CONTENT_TYPE_HEADER: f"`{topics.RAW_MAIL}` marks a raw email on `{topics.INBOUND}`.",
    topics.REQUEST_ID_HEADER: f"On `{topics.INBOUND}`: names this run of the ticket.",
    topics.RECEIVED_AT_HEADER: f"On `{topics.INBOUND}`: ISO 8601, where the value has no time.",
    ENTERED_HEADER: f"When the ticket reached `{topics.INBOUND}`, in Unix seconds.",
    VERSION_HEADER: "The version of the profile under which the stages have read the ticket.",
    RESTARTS_HEADER: "How often the ticket has started again, because that version had changed.",
}


def _ref(path: str) -> dict[str, str]:
    return {"$ref": f"#/{path}"}


def _channel(topic: str) -> dict[str, Any]:
    names = [TOPICS[topic].__name__, *(["RawMail"] if topic == topics.INBOUND else [])]
    return {
        "address": topic,
        "messages": {name: _ref(f"components/messages/{name}") for name in names},
    }


def _operations() -> dict[str, Any]:
    operations: dict[str, Any] = {}
    for group in GROUPS:
        for topic in group.reads:
            operations[f"{group.name}.reads.{topic}"] = {
                "action": "receive",
                "channel": _ref(f"channels/{topic}"),
                "tags": [{"name": group.service}],
                "bindings": {"kafka": {"groupId": {"type": "string", "const": group.name}}},
            }
        for topic in (*group.writes, topics.DEAD_LETTER, topics.GAPS):
            operations[f"{group.name}.writes.{topic}"] = {
                "action": "send",
                "channel": _ref(f"channels/{topic}"),
                "tags": [{"name": group.service}],
            }
    return operations


def asyncapi() -> dict[str, Any]:
    _, schemas = models_json_schema(
        [(model, "validation") for model in _MODELS], ref_template="#/components/schemas/{model}"
    )
    headers = {name: {"type": "string", "description": text} for name, text in _HEADERS.items()}
    shared = {"headers": _ref("components/schemas/Headers")}
    messages = {
        model.__name__: {"payload": _ref(f"components/schemas/{model.__name__}"), **shared}
        for model in _MODELS
    }
    return {
        "asyncapi": "3.0.0",
        "info": {
            "title": "Triage",
            "version": "1",
            "description": "Records are keyed by ticket id, and delivered at least once. "
            "TRIAGE_TOPIC_PREFIX stands before each address and group.",
        },
        "defaultContentType": "application/json",
        "servers": {"local": {"host": "127.0.0.1:9092", "protocol": "kafka"}},
        "channels": {topic: _channel(topic) for topic in TOPICS},
        "operations": _operations(),
        "components": {
            "messages": messages | {"RawMail": {"contentType": topics.RAW_MAIL, **shared}},
            "schemas": schemas["$defs"] | {"Headers": {"type": "object", "properties": headers}},
        },
    }


def documents() -> dict[str, str]:
    """Returns each contract file's text, keyed by its path within the output folder."""
    found = {"asyncapi.json": asyncapi()}
    for model in _MODELS:
        name = re.sub(r"(?<=.)([A-Z])", r"-\1", model.__name__).lower()
        dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
        found[f"json/{name}.json"] = dialect | model.model_json_schema()
    return {path: json.dumps(document, indent=2) + "\n" for path, document in found.items()}


if __name__ == "__main__":
    for name, text in documents().items():
        file = Path(sys.argv[1], name)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
