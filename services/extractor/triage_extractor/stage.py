"""The two extract steps: a fast lane for ordinary tickets, and a slow one for the rest."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from functools import partial
from typing import Any

from triage_extractor.attachments import FileReader
from triage_extractor.budget import Budget, Lane, TooSlowError
from triage_extractor.fields import find_values
from triage_extractor.messages import read_message
from triage_extractor.settings import ExtractorSettings
from triage_extractor.text import clean, decode
from triage_extractor.workers import Worker
from triage_schemas import topics
from triage_schemas.base import Reason
from triage_schemas.inbound import Arrival
from triage_schemas.message import FieldValue, Message
from triage_schemas.ticket import Ticket
from triage_shared.blobs import Blobs
from triage_shared.limits import Limits
from triage_shared.profile import Profile
from triage_shared.profile.model import Config
from triage_shared.settings import Settings
from triage_shared.stages import Output, Step

_LONG_TEXT = 8000  # characters that would delay other tickets in the classifier
_SLOW_NICENESS = 19  # OCR gives way to every other process


def _output(
    arrival: Arrival, message: Message, values: tuple[FieldValue, ...], failures: tuple[Reason, ...]
) -> Output:
    ticket = Ticket(
        ticket_id=arrival.ticket_id,
        request_id=arrival.request_id,
        received_at=arrival.received_at,
        message=message,
        values=values,
        failures=failures,
    )
    read = [passage.text for passage in message.passages if passage.place != "quoted"]
    length = sum(map(len, [message.subject, message.text, *read]))
    return Output(topics.EXTRACTED_SLOW if length > _LONG_TEXT else topics.EXTRACTED, ticket)


class Extractor:
    """One lane, with a worker of its own."""

    def __init__(self, config: Config, settings: Settings, lane: Lane) -> None:
        self._config, self._lane = config, lane
        self._limits, self._own = Limits(), ExtractorSettings()
        self._blobs = Blobs(settings) if settings.keep_blobs else None
        self._worker = Worker(self._limits.max_worker_bytes, 0 if lane.fast else _SLOW_NICENESS)

    def _keep(self, budget: Budget, content: bytes) -> str | None:
        try:
            # The inbound topic holds the record too, so the ticket need not wait for the disk.
            return self._blobs.put(content, sync=False) if self._blobs else None
        except OSError as error:
            cause = error.strerror or type(error).__name__
            budget.fail(f"The blob store could not keep the original: {cause}.", "internal_error")
            return None

    def extract(self, arrival: Arrival) -> Output:
        budget = Budget(self._limits, self._lane)
        files = FileReader(self._own, self._worker, budget)
        size, limit = len(arrival.content), self._limits.max_message_bytes
        if size > limit:
            budget.fail(f"The message has {size:,} bytes, over the limit of {limit:,}.")
        try:
            if size > self._lane.size:
                budget.need_slow_lane()
            keep = partial(self._keep, budget)
            message = read_message(arrival, budget, self._config.mail, files, keep)
        except TooSlowError:
            return Output(topics.INBOUND_SLOW, arrival)
        return _output(arrival, message, find_values(self._config, message), budget.failures)

    def rescue(self, arrival: Arrival, reason: Reason) -> Output:
        """Keeps the original, and the sender and words if they can be read without the files."""
        budget = Budget(self._limits, Lane(fast=False))
        keep = partial(self._keep, budget)
        try:
            message = read_message(arrival, budget, self._config.mail, None, keep)
        except Exception:  # the same fault again: show the person the start of the record
            start = clean(decode(arrival.content[:_LONG_TEXT]))
            message = Message(sender="", text=start, original=keep(arrival.content))
        return _output(arrival, message, (), (reason, *budget.failures))

    def close(self) -> None:
        self._worker.close()


@asynccontextmanager
async def open_steps(profile: Profile, settings: Settings) -> AsyncIterator[dict[str, Step[Any]]]:
    with (
        closing(Extractor(profile.config, settings, Lane(fast=True))) as fast,
        closing(Extractor(profile.config, settings, Lane(fast=False))) as slow,
    ):
        yield {
            "extract": Step(fast.extract, fast.rescue),
            "extract-slow": Step(slow.extract, slow.rescue),
        }
