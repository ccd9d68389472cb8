"""The failures of the store, under names that do not depend on the database behind it."""

from collections.abc import Iterator
from contextlib import contextmanager

from redis.exceptions import RedisError

from triage_desk.storage import redis_client
from triage_desk.storage.journal.scripts import BEHIND
from triage_shared.errors import UserError

StoreError = RedisError
UNAVAILABLE = redis_client.UNAVAILABLE  # The same call may work later.

# The store has lost changes, and must be rebuilt before it is used.
StoreBehindError, BEHIND_MESSAGE = redis_client.RedisBehindError, BEHIND


@contextmanager
def store_failures_explained(advice: str = "") -> Iterator[None]:
    """Turns any failure of Redis into a `UserError`, so that callers need not know the client."""
    try:
        yield
    except StoreError as error:
        raise UserError(f"Redis failed{advice}: {error}") from None
