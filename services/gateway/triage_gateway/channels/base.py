"""What the outbox needs of a channel, and the ways in which sending can fail."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager
from typing import Protocol

from triage_schemas.delivery import Outbound

# This sends the reply, which cannot be undone. It returns a note for the reviewer.
Send = Callable[[], Awaitable[str]]


class UndeliverableError(Exception):
    """The reply was not sent, and another try would end the same way."""


class TransportDownError(Exception):
    """The reply was not sent, and no other reply can be sent for now."""


class DeferredError(Exception):
    """This reply was not sent, but may be accepted later."""


class AnswerLostError(Exception):
    """The reply may or may not have been sent."""


class Channel(Protocol):
    @property
    def via(self) -> str: ...

    async def run(self) -> None:
        """Polls for tickets until the service stops. A failure shows in readiness."""

    def prepare(self, reply: Outbound, files: Sequence[bytes]) -> AbstractAsyncContextManager[Send]:
        """Does every step that is safe to repeat. `files` are the reply's attachments, in order."""
