"""What became of each approval, kept in Redis for good. A mark holds no text and no address."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from redis.asyncio import Redis

from triage_schemas.delivery import Delivery
from triage_shared.arrivals import digest
from triage_shared.kafka.runtime import Runtime
from triage_shared.redis_client import UNAVAILABLE

GROUP = "gateway"

_CLAIM = "redis.call('SET', KEYS[1], ARGV[1], 'NX') return redis.call('GET', KEYS[1])"
_RELEASE = "if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('DEL', KEYS[1]) end"


class Marks:
    """Any command may run twice.

    Each waits out an outage in place, since repeating the batch would forget a reply's result.
    """

    def __init__(self, redis: Redis, prefix: str, runtime: Runtime) -> None:
        self._redis = redis
        self._prefix = prefix
        self._runtime = runtime

    def _key(self, approval_id: str) -> str:
        return f"{self._prefix}sent:{digest(approval_id.encode())}"

    async def _insist(self, command: Callable[[], Awaitable[Any]]) -> Any:
        while True:
            try:
                answer = await command()
            except UNAVAILABLE as error:
                if self._runtime.stopping.is_set():
                    raise
                self._runtime.health.problem("redis", f"replies wait for Redis: {error}")
                self._runtime.health.beat(GROUP)
                await asyncio.sleep(0.5)
            else:
                self._runtime.health.clear("redis")
                return answer

    async def get(self, approval_id: str) -> Delivery | None:
        stored = await self._insist(lambda: self._redis.get(self._key(approval_id)))
        return Delivery.model_validate_json(stored) if stored else None

    async def claim(self, mark: Delivery) -> Delivery:
        """Set this mark unless the approval has one. Returns the one that stands."""
        key, value = self._key(mark.approval_id), mark.model_dump_json()
        standing = await self._insist(lambda: self._redis.eval(_CLAIM, 1, key, value))
        return Delivery.model_validate_json(standing)

    async def settle(self, mark: Delivery) -> None:
        key, value = self._key(mark.approval_id), mark.model_dump_json()
        await self._insist(lambda: self._redis.set(key, value))

    async def release(self, mark: Delivery) -> None:
        key, value = self._key(mark.approval_id), mark.model_dump_json()
        await self._insist(lambda: self._redis.eval(_RELEASE, 1, key, value))
