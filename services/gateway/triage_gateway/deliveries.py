"""Keeps each approval's delivery result for good, without text or addresses."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

from triage_schemas.delivery import Delivery
from triage_shared.kafka.bus import BusError
from triage_shared.kafka.runtime import Runtime
from triage_shared.runtime.arrivals import digest
from triage_shared.runtime.key_values import KeyValues, StoreUnavailableError

Result = TypeVar("Result")

GROUP = "gateway"


def _key(approval_id: str) -> str:
    return f"sent:{digest(approval_id.encode())}"


class DeliveryStore:
    """Each call returns only once its change can no longer be lost.

    A call waits out an outage, because repeating the batch would lose a reply's result.
    """

    def __init__(self, store: KeyValues, runtime: Runtime) -> None:
        self._store, self._runtime = store, runtime

    async def _retry(self, command: Callable[[], Awaitable[Result]]) -> Result:
        """Runs the command until it succeeds, so it must be safe to repeat."""
        while True:
            try:
                async with self._store.durable():
                    answer = await command()
            except (BusError, StoreUnavailableError) as error:
                if self._runtime.stopping.is_set():
                    raise
                self._runtime.health.problem("redis", f"replies wait: {error}")
                self._runtime.health.beat(GROUP)
                await asyncio.sleep(0.5)
            else:
                self._runtime.health.clear("redis")
                return answer

    async def get(self, approval_id: str) -> Delivery | None:
        stored = await self._retry(lambda: self._store.get(_key(approval_id)))
        return Delivery.model_validate_json(stored) if stored else None

    async def claim(self, delivery: Delivery) -> Delivery:
        """Stores this result unless the approval already has one. Returns the stored result."""
        key, value = _key(delivery.approval_id), delivery.model_dump_json().encode()

        async def attempt() -> bytes:
            while not (existing := await self._store.get(key)):
                if await self._store.swap(key, None, value):
                    return value
            return existing

        return Delivery.model_validate_json(await self._retry(attempt))

    async def save(self, delivery: Delivery) -> None:
        key, value = _key(delivery.approval_id), delivery.model_dump_json().encode()
        await self._retry(lambda: self._store.put(key, value))

    async def release(self, delivery: Delivery) -> None:
        key, value = _key(delivery.approval_id), delivery.model_dump_json().encode()
        await self._retry(lambda: self._store.swap(key, value, None))
