"""Calls tools: only those that the profile lists, together where it can, and within bounds."""

import asyncio
import time
from functools import cached_property
from typing import TYPE_CHECKING, Any

from triage_shared.profile import Profile
from triage_tools.failure import ToolFailureError
from triage_tools.settings import ToolSettings

if TYPE_CHECKING:
    from triage_tools.connection import Connection

_BATCH = 128
_Waiting = tuple[dict[str, Any], "asyncio.Future[Any]"]


class Caller:
    def __init__(self, profile: Profile, settings: ToolSettings) -> None:
        self._profile, self._settings = profile, settings
        self._allowed = {lookup.tool for lookup in profile.config.lookups.values()}
        self._batch_tool = profile.config.server.batch_tool
        self._slots = asyncio.Semaphore(settings.mcp_concurrency)
        self._waiting: list[_Waiting] = []
        self._senders: set[asyncio.Task[None]] = set()
        self._down_since: float | None = None
        self._last_failure: tuple[float, ToolFailureError] | None = None

    @cached_property
    def connection(self) -> "Connection":
        from triage_tools.connection import Connection, client_for  # the SDK is slow to import

        return Connection(client_for(self._profile, self._settings))

    async def aclose(self) -> None:
        if "connection" in vars(self):
            await self.connection.close()

    def worth_retrying(self, started: float) -> bool:
        """Until this call, or the outage that it met, has outlasted our patience."""
        began = min(started, self._down_since or started)
        return time.monotonic() - began < self._settings.mcp_patience

    async def call(self, tool: str, arguments: dict[str, Any], urgent: bool = False) -> Any:
        """One attempt. An urgent call waits behind no other. Raises `ToolFailureError`."""
        if tool not in self._allowed:
            raise ToolFailureError("not_allowed", f"the profile does not list {tool}")
        if urgent:
            return await self._timed(tool, arguments, self._settings.mcp_urgent_timeout)
        if not self._batch_tool:
            return await self._in_turn(tool, arguments)
        if len(self._waiting) % _BATCH == 0:
            sender = asyncio.create_task(self._send_batch(self._batch_tool))
            self._senders.add(sender)
            sender.add_done_callback(self._senders.discard)
        future = asyncio.get_running_loop().create_future()
        self._waiting.append(({"tool": tool, "arguments": arguments}, future))
        return await future

    async def _send_batch(self, batch_tool: str) -> None:
        batch, self._waiting = self._waiting[:_BATCH], self._waiting[_BATCH:]
        try:
            answer = await self._in_turn(batch_tool, {"calls": [call for call, _ in batch]})
            results = answer.get("results") if isinstance(answer, dict) else None
            if not isinstance(results, list) or len(results) != len(batch):
                raise ToolFailureError("bad_result", f"{batch_tool} gave no result for each call")
        except Exception as error:
            results = [error] * len(batch)
        for (_, future), result in zip(batch, results, strict=True):
            if not future.done():
                (future.set_exception if isinstance(result, Exception) else future.set_result)(
                    result
                )

    async def _in_turn(self, tool: str, arguments: dict[str, Any]) -> Any:
        queued = time.monotonic()
        async with self._slots:
            if self._down_since and self._last_failure and self._last_failure[0] > queued:
                error = self._last_failure[1].error  # a queue must not time out one by one
                raise ToolFailureError(error.kind, error.message)
            try:
                result = await self._timed(tool, arguments, self._settings.mcp_timeout)
            except ToolFailureError as failure:
                if failure.error.kind != "refused":
                    self._down_since = self._down_since or queued
                    self._last_failure = time.monotonic(), failure
                    if not self.worth_retrying(queued):
                        self.connection.reset()  # a hung session would never recover
                raise
        self._down_since = None
        return result

    async def _timed(self, tool: str, arguments: dict[str, Any], seconds: float) -> Any:
        connection = self.connection
        try:
            async with asyncio.timeout(seconds):
                return await connection.call(tool, arguments)
        except TimeoutError:
            raise ToolFailureError("timeout", f"no answer in {seconds:g} s") from None
