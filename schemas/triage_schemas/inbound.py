"""What arrives on `tickets.inbound`."""

from datetime import MAXYEAR, UTC, datetime
from typing import Any, Literal, Self

from pydantic import ConfigDict, Field, field_validator, model_validator

from triage_schemas.base import Envelope, Model


def in_utc(time: datetime) -> datetime | None:
    """Converts to UTC. Returns None for 1970 or earlier, which programs write for an unset time."""
    if time.year <= 1970:
        return None
    if time.year == MAXYEAR:
        raise ValueError("it is too far in the future")
    return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)


class LenientModel(Model):
    """The base of what outside programs write. Unknown fields and nulls are ignored."""

    model_config = ConfigDict(
        extra="ignore", validate_by_name=True, serialize_by_alias=True, coerce_numbers_to_str=True
    )

    @model_validator(mode="before")
    @classmethod
    def _drop_nulls(cls, data: Any) -> Any:
        return {k: v for k, v in data.items() if v is not None} if isinstance(data, dict) else data


class InboundAttachment(LenientModel):
    filename: str = "attachment"
    content_type: str = "application/octet-stream"
    content_base64: str = Field(repr=False)
    stored_as: str | None = Field(
        None,
        pattern="^sha256:[0-9a-f]{64}$",
        description="In place of the content, a file in the blob store. The desk sets it.",
    )


class InboundTicket(LenientModel):
    """A ticket as JSON."""

    id: str | None = None
    received_at: datetime | None = Field(None, description="UTC where it has no offset.")
    sender: str = Field(alias="from", min_length=1)
    subject: str = ""
    body: str = ""
    later_messages: tuple[str, ...] = Field((), description="The customer's, oldest first.")
    sender_auth: Literal["pass", "fail"] | None = None
    sender_typed: bool = Field(False, description="Typed into a form, so it proves no identity.")
    attachments: tuple[InboundAttachment, ...] = ()
    message_id: str | None = None
    references: tuple[str, ...] = Field((), description="Message-IDs that this one follows.")
    case_ref: str | None = Field(None, description="The case that this message continues.")

    @field_validator("received_at")
    @classmethod
    def _in_utc(cls, value: datetime | None) -> datetime | None:
        return value and in_utc(value)

    @field_validator("sender_auth", mode="before")
    @classmethod
    def _verdict(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        word = value.strip().lower()
        return None if word in ("", "none") else word

    @model_validator(mode="after")
    def _has_content(self) -> Self:
        if not (self.subject or self.body or self.later_messages or self.attachments):
            raise ValueError("a ticket needs a subject, a body or attachments")
        return self


class Arrival(Envelope):
    """An accepted inbound record, with its ids and time of receipt settled."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    received_at: datetime
    raw_mail: bool = Field(description="Whether `content` is an email or an `InboundTicket`.")
    content: bytes = Field(repr=False)
    sender_auth: Literal["pass"] | None = Field(
        None, description="The gateway found an email signed by its sender's domain."
    )
