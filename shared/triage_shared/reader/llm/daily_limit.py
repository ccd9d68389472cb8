"""The daily limit on calls, which every process shares."""

import asyncio
import time
from datetime import UTC, datetime
from typing import Literal

from triage_shared.runtime.key_values import CallCounter, StoreUnavailableError

_RETRY_SECONDS = 30


class DailyLimit:
    def __init__(self, counter: CallCounter, limit: int) -> None:
        self._counter, self._limit = counter, limit
        self._lock = asyncio.Lock()
        self._retry_at = 0.0

    async def take(self) -> Literal["over_budget", "no_redis"] | None:
        """Counts one call, or says why it must not be made."""
        # The lock makes one ticket wait out an outage, instead of all of them.
        async with self._lock:
            if time.monotonic() < self._retry_at:
                return "no_redis"
            try:
                taken = await self._counter.take(f"calls:{datetime.now(UTC).date()}", self._limit)
            except StoreUnavailableError:
                self._retry_at = time.monotonic() + _RETRY_SECONDS
                return "no_redis"
        return None if taken else "over_budget"
