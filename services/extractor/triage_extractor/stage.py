"""The two extract steps: a fast lane for ordinary tickets, and a slow one for the rest."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from functools import partial
from typing import Any

from triage_extractor.attachments import FileReader
from triage_extractor.fields import find_values
from triage_extractor.messages import read_message
from triage_extractor.quota import Lane, Quota, TooSlowError
from triage_extractor.settings import ExtractorSettings
from triage_extractor.workers import Workers
from triage_schemas import topics
from triage_schemas.base import Reason
from triage_schemas.inbound import Arrival
from triage_schemas.message import FieldValue, Message
from triage_schemas.ticket import Ticket
from triage_shared.mail.text import clean, decode
from triage_shared.profile import Profile
from triage_shared.profile.model import Config
from triage_shared.runtime.blobs import Blobs
from triage_shared.runtime.limits import Limits
from triage_shared.runtime.stages import Output, Step

# A text with more characters than this would delay other tickets in the classifier.
_LONG_TEXT = 8000


def _ticket(
    arrival: Arrival, message: Message, values: tuple[FieldValue, ...], failures: tuple[Reason, ...]
) -> Ticket:
    return Ticket(
        ticket_id=arrival.ticket_id,
        request_id=arrival.request_id,
        received_at=arrival.received_at,
        message=message,
        values=values,
        failures=failures,
    )


class Extractor:
    """Runs one lane, with its own worker processes. Without `blobs`, it keeps no originals."""

    def __init__(
        self,
        config: Config,
        blobs: Blobs | None,
        limits: Limits,
        own: ExtractorSettings,
        lane: Lane,
    ) -> None:
        self._config, self._lane = config, lane
        self._limits, self._own = limits, own
        self._blobs = blobs
        self._workers = Workers(self._limits.max_worker_bytes)

    def _keep(self, quota: Quota, content: bytes) -> str | None:
        try:
            # The inbound topic holds the record too, so the ticket need not wait for the disk.
            return self._blobs.put(content, sync=False) if self._blobs else None
        except OSError as error:
            cause = error.strerror or type(error).__name__
            quota.fail(f"The blob store could not keep the original: {cause}.", "internal_error")
            return None

    def _route(self, ticket: Ticket) -> Output:
        """Keeps slow or long tickets in the slow lanes, where they delay no others."""
        message = ticket.message
        length = len(message.subject) + len(message.text) + len(message.doubtful)
        length += sum(len(one.text) for one in message.passages if one.place != "quoted")
        fast = self._lane.fast and length <= _LONG_TEXT
        return Output(topics.EXTRACTED if fast else topics.EXTRACTED_SLOW, ticket)

    def extract(self, arrival: Arrival) -> Output:
        quota = Quota(self._limits, self._lane)
        files = FileReader(self._own, self._workers, quota)
        size, limit = len(arrival.content), self._limits.max_message_bytes
        if size > limit:
            quota.fail(f"The message has {size:,} bytes, over the limit of {limit:,}.")
        try:
            if size > self._lane.size:
                quota.need_slow_lane()
            keep = partial(self._keep, quota)
            fetch = self._blobs.get if self._blobs else None
            message = read_message(arrival, quota, self._config.mail, files, keep, fetch)
        except TooSlowError:
            return Output(topics.INBOUND_SLOW, arrival)
        values = find_values(self._config, message)
        return self._route(_ticket(arrival, message, values, quota.failures))

    def rescue(self, arrival: Arrival, reason: Reason) -> Output:
        """Keeps the original, and the sender and words if they can be read without the files."""
        quota = Quota(self._limits, Lane(fast=False))
        keep = partial(self._keep, quota)
        try:
            message = read_message(arrival, quota, self._config.mail, None, keep)
        except Exception:  # It failed again, so the person is shown the start of the raw record.
            start = clean(decode(arrival.content[:_LONG_TEXT]))
            message = Message(sender="", text=start, original=keep(arrival.content))
        return self._route(_ticket(arrival, message, (), (reason, *quota.failures)))

    def close(self) -> None:
        self._workers.close()


@asynccontextmanager
async def open_steps(
    profile: Profile, blobs: Blobs | None, limits: Limits, own: ExtractorSettings
) -> AsyncIterator[dict[str, Step[Any]]]:
    with (
        closing(Extractor(profile.config, blobs, limits, own, Lane(fast=True))) as fast,
        closing(Extractor(profile.config, blobs, limits, own, Lane(fast=False))) as slow,
    ):
        yield {
            "extract": Step(fast.extract, fast.rescue),
            "extract-slow": Step(slow.extract, slow.rescue),
        }
