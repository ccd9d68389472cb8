"""Reads the files of a release."""

import base64
import json
import shutil
from pathlib import Path

from triage_desk.storage.redis_client import open_redis
from triage_shared.runtime.records import Record
from triage_shared.runtime.settings import Settings


class Release:
    def __init__(self, version):
        self.folder = Path(__file__).with_name(version)
        self.records = [
            Record(each["topic"], each["value"].encode(), each["key"].encode(), each["headers"])
            for each in self._lines("topics.jsonl")
        ]
        self.commands = [
            [base64.b64decode(word["base64"]) if isinstance(word, dict) else word for word in line]
            for line in self._lines("redis.jsonl")
        ]

    def _lines(self, name):
        return [json.loads(line) for line in (self.folder / name).read_bytes().splitlines()]

    async def restore(self):
        """Puts its keys and blobs back under this test's prefix, and returns the settings."""
        settings = Settings()
        prefix = settings.topic_prefix
        shutil.copytree(self.folder / "blobs" / "v1", settings.data_dir / "blobs" / f"{prefix}v1")
        async with open_redis(settings) as redis, redis.pipeline() as pipeline:
            for command, key, *values in self.commands:
                pipeline.execute_command(command, key.replace("{", "{" + prefix, 1), *values)
            await pipeline.execute()
        return settings


FIRST = Release("0.1.0")
FOLDER, RECORDS, COMMANDS = FIRST.folder, FIRST.records, FIRST.commands
WRITTEN_AT = 1798873217


def record_on(topic):
    return next(record for record in RECORDS if record.topic == topic)


def as_stored(found, stored):
    """Drops the fields that `stored` lacks. The result equals `stored` if nothing was lost."""
    if isinstance(found, dict) and isinstance(stored, dict):
        return {name: as_stored(found[name], stored[name]) for name in stored if name in found}
    if isinstance(found, list) and isinstance(stored, list) and len(found) == len(stored):
        return list(map(as_stored, found, stored))
    return found


def assert_whole(value, text):
    stored = json.loads(text)
    assert as_stored(json.loads(value.model_dump_json()), stored) == stored
