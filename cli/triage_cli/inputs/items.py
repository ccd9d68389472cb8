"""An input file, and the tickets and errors that reading it gives."""

import codecs
import io
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from triage_schemas import topics
from triage_schemas.inbound import Arrival
from triage_shared.errors import UserError
from triage_shared.profile.locales import Locale
from triage_shared.runtime.arrivals import accept
from triage_shared.runtime.records import Record

ANONYMOUS = "customer@example.invalid"


@dataclass(frozen=True)
class BadInput:
    """A line or a whole file that could not be read as a ticket."""

    file: str
    line: int | None
    cause: str

    def __str__(self) -> str:
        return f"{self.file}{f', line {self.line}' if self.line else ''}: {self.cause}"


@dataclass(frozen=True, slots=True)
class Exported:
    """What a file holds beside the ticket: its other fields, and an agent's first reply."""

    file: str
    line: int | None
    cells: Mapping[str, Any]
    reply: str = ""


@dataclass(frozen=True, slots=True)
class AcceptedInput(Record):
    """A record together with the arrival that was parsed from it."""

    arrival: Arrival = field(kw_only=True)
    exported: Exported | None = field(default=None, kw_only=True)

    @property
    def dated(self) -> bool:
        """Returns whether the ticket gave its own time. If not, it counts as received just now."""
        return self.arrival.received_at != self.timestamp


Item = AcceptedInput | BadInput


def to_record(
    value: bytes, headers: dict[str, str] | None = None, exported: Exported | None = None
) -> AcceptedInput:
    """Raises `UndecodableError` for what the pipeline would not accept."""
    headers, now = headers or {}, datetime.now(UTC)
    arrival = accept(Record(topics.INBOUND, value, None, headers, now))
    key = arrival.ticket_id.encode()
    return AcceptedInput(
        topics.INBOUND, value, key, headers, now, arrival=arrival, exported=exported
    )


@dataclass(frozen=True)
class Source:
    name: str
    path: Path
    stream: io.BufferedReader
    limit: int  # This is the most bytes that one ticket may have.
    locale: Locale = field(default_factory=Locale)
    # A past ticket is read as it first arrived, and may lack a sender or a date.
    past: bool = False

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    @property
    def encoding(self) -> str:
        wide = self.stream.peek().startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        return "utf-16" if wide else "utf-8-sig"

    def head(self) -> str:
        """Returns the start of the file without consuming it."""
        return self.stream.peek().decode(self.encoding, errors="replace").lstrip()

    def too_large(self, line: int | None) -> BadInput:
        cause = f"the ticket is over the limit of {self.limit:,} bytes (TRIAGE_MAX_MESSAGE_BYTES)"
        return BadInput(self.name, line, cause)

    def item(
        self,
        line: int | None,
        value: bytes,
        headers: dict[str, str] | None = None,
        exported: Exported | None = None,
    ) -> Item:
        if len(value) > self.limit:
            return self.too_large(line)
        try:
            return to_record(
                value, headers, exported or (Exported(self.name, line, {}) if self.past else None)
            )
        except UserError as error:
            return BadInput(self.name, line, str(error))
