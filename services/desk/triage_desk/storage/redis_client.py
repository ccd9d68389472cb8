"""Opens Redis the same way for every service."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from redis import exceptions
from redis.asyncio import BlockingConnectionPool, Redis
from redis.asyncio.retry import Retry
from redis.backoff import ExponentialWithJitterBackoff

from triage_shared.errors import UserError
from triage_shared.patches import classify_redis_errors
from triage_shared.runtime.settings import Settings


class RefusingError(exceptions.ResponseError):
    """Redis cannot write to its disk, lacks its replicas, or is busy with another script."""


class RedisBehindError(RefusingError):
    """Redis lacks changes that its journal has. Nothing may be written until it is rebuilt."""


_ERROR_CLASSES = {
    "MISCONF": RefusingError,
    "NOREPLICAS": RefusingError,
    "BUSY": RefusingError,
    "BEHIND": RedisBehindError,
}

# Redis is down, loading, full, refusing, or has become a replica. The same call may work later.
UNAVAILABLE = (
    exceptions.ConnectionError,
    exceptions.TimeoutError,
    exceptions.OutOfMemoryError,
    exceptions.ReadOnlyError,
    exceptions.MasterDownError,
    RefusingError,
)


def key_prefix(settings: Settings, owner: str) -> str:
    """Returns the prefix of a service's keys: its hash tag and the stored format's version."""
    return f"{{{settings.topic_prefix}triage-{owner}}}:v1:"


@asynccontextmanager
async def open_redis(settings: Settings, *, text: bool = True) -> AsyncIterator[Redis]:
    """Yields a pooled client once Redis answers. Replies are `bytes` unless `text` is true.

    A lost connection is retried for about two seconds, so a command may run twice. The URL carries
    the password and TLS options: `rediss://:PASSWORD@host:6380/0?ssl_ca_certs=/path/ca.pem`.
    """
    classify_redis_errors(_ERROR_CLASSES)
    try:
        pool = BlockingConnectionPool.from_url(
            settings.redis_url,
            max_connections=64,
            timeout=10,
            socket_timeout=10,
            socket_connect_timeout=3,
            decode_responses=text,
            retry=Retry(ExponentialWithJitterBackoff(base=0.05, cap=1), retries=5),
        )
    except ValueError:
        raise UserError("TRIAGE_REDIS_URL must be a redis://, rediss:// or unix:// URL") from None
    async with Redis.from_pool(pool) as redis:
        try:
            await redis.ping()
        except exceptions.RedisError as error:
            raise UserError(f"cannot use the Redis at TRIAGE_REDIS_URL: {error}") from None
        yield redis
