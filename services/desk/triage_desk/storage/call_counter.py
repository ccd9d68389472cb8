"""Counts calls to the language model in Redis, so that every process shares one daily limit."""

from contextlib import AsyncExitStack

from redis.asyncio import Redis
from redis.exceptions import RedisError

from triage_desk.storage.redis_client import key_prefix, open_redis
from triage_shared.errors import UserError
from triage_shared.runtime.key_values import StoreUnavailableError
from triage_shared.runtime.settings import Settings

_TAKE = """
if tonumber(redis.call('GET', KEYS[1]) or 0) >= tonumber(ARGV[1]) then return 0 end
redis.call('INCR', KEYS[1])
redis.call('EXPIRE', KEYS[1], 172800)
return 1
"""


class RedisCallCounter:
    """Implements `CallCounter`. It connects at first use, so a service starts without Redis."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._stack = settings, AsyncExitStack()
        self._redis: Redis | None = None

    async def take(self, name: str, limit: int) -> bool:
        key = key_prefix(self._settings, "llm") + name
        try:
            if not self._redis:
                self._redis = await self._stack.enter_async_context(open_redis(self._settings))
            return bool(await self._redis.eval(_TAKE, 1, key, limit))
        except (UserError, RedisError) as error:
            raise StoreUnavailableError(str(error)) from error

    async def aclose(self) -> None:
        await self._stack.aclose()
