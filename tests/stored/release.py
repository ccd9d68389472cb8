"""Reads the files of release 0.1.0."""

import base64
import json
from pathlib import Path

from triage_shared.records import Record

FOLDER = Path(__file__).with_name("0.1.0")
WRITTEN_AT = 1798873217


def _lines(name):
    return [json.loads(line) for line in (FOLDER / name).read_bytes().splitlines()]


RECORDS = [
    Record(each["topic"], each["value"].encode(), each["key"].encode(), each["headers"])
    for each in _lines("topics.jsonl")
]
COMMANDS = [
    [base64.b64decode(word["base64"]) if isinstance(word, dict) else word for word in command]
    for command in _lines("redis.jsonl")
]


def record_on(topic):
    return next(record for record in RECORDS if record.topic == topic)


def as_stored(found, stored):
    """`found`, less the fields that were added since. It equals `stored` if nothing was lost."""
    if isinstance(found, dict) and isinstance(stored, dict):
        return {name: as_stored(found[name], stored[name]) for name in stored if name in found}
    if isinstance(found, list) and isinstance(stored, list) and len(found) == len(stored):
        return list(map(as_stored, found, stored))
    return found


def assert_whole(value, text):
    stored = json.loads(text)
    assert as_stored(json.loads(value.model_dump_json()), stored) == stored
