"""A record that could not be decoded."""

from datetime import datetime

from pydantic import ConfigDict, Field

from triage_schemas.base import Envelope


class DeadLetter(Envelope):
    """The value on `tickets.dead-letter`. Its ids derive from where the record stood."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    topic: str
    partition: int
    offset: int
    at: datetime
    cause: str
    key: bytes | None = None
    headers: dict[str, str] = Field({})
    value: bytes = Field(b"", repr=False)
    blob: str | None = Field(None, description="Holds the value where that is too large.")
    replayed_at: datetime | None = Field(None, description="Set on a later copy, once replayed.")
