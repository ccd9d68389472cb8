"""Calls the tools that the profile lists, in batches where possible, and with timeouts."""

import asyncio
import time
from collections.abc import Coroutine
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

from opentelemetry import trace

from triage_shared.profile import Profile
from triage_tools.failure import ToolFailureError
from triage_tools.results import NO_TOOL
from triage_tools.settings import ToolSettings
from triage_tools.sources import LookupSources

if TYPE_CHECKING:
    from triage_tools.connection import Connection

_TRACER = trace.get_tracer("triage")
_BATCH = 128
_PROBE_WAIT = 1.0  # A server that has recovered will answer within this many seconds.
_Waiting = tuple[dict[str, Any], "asyncio.Future[Any]"]


def _span_in_batch(tool: str) -> AbstractContextManager[object]:
    """Gives each ticket its own span, since the SDK's span for a batch is in only one trace."""
    if not trace.get_current_span().is_recording():
        return nullcontext()
    return _TRACER.start_as_current_span(
        f"batched {tool}", record_exception=False, set_status_on_exception=False
    )


class Caller:
    def __init__(self, profile: Profile, settings: ToolSettings) -> None:
        self._profile, self._settings = profile, settings
        self._allowed = {lookup.tool for lookup in profile.config.lookups.values()}
        self._direct_tools = settings.direct_tools(profile.config)
        self._batch_tool = profile.config.server.batch_tool
        self._slots = asyncio.Semaphore(settings.mcp_concurrency)
        self._waiting: list[_Waiting] = []
        self._tasks: set[asyncio.Task[None]] = set()
        self._probe: tuple[float, asyncio.Task[None]] | None = None
        self._down_since: float | None = None
        self._last_failure: tuple[float, ToolFailureError] | None = None

    @cached_property
    def connection(self) -> "Connection":
        from triage_tools.connection import Connection, client_for  # The SDK is slow to import.

        return Connection(client_for(self._profile, self._settings))

    @cached_property
    def sources(self) -> LookupSources:
        return LookupSources(self._profile, self._settings)

    @cached_property
    def _direct(self) -> "Connection":
        from triage_tools.connection import Connection, direct_client

        return Connection(direct_client(self._profile, self.sources))

    def _connection_for(self, tool: str) -> "Connection":
        return self._direct if tool in self._direct_tools else self.connection

    def prepare(self) -> None:
        """Imports and loads everything that the first call would otherwise wait for."""
        for tool in self._allowed:
            self._connection_for(tool)

    async def aclose(self) -> None:
        for task in self._tasks:
            task.cancel()
        if "connection" in vars(self):
            await self.connection.close()
        if "_direct" in vars(self):
            await self._direct.close()
        if "sources" in vars(self):
            await self.sources.aclose()

    def worth_retrying(self, started: float) -> bool:
        """Returns whether both this call and the current outage are younger than `mcp_patience`."""
        began = min(started, self._down_since or started)
        return time.monotonic() - began < self._settings.mcp_patience

    async def call(self, tool: str, arguments: dict[str, Any], urgent: bool = False) -> Any:
        """Makes one attempt. An urgent call skips the queue. Raises `ToolFailureError`."""
        if tool not in self._allowed:
            raise ToolFailureError("not_allowed", f"the profile does not list {tool}")
        if urgent:
            return await self._timed(tool, arguments, self._settings.mcp_urgent_timeout)
        if self._is_hung():
            await self._require_recovery(tool, arguments)
        if (batch_tool := self._batch_tool) and tool not in self._direct_tools:
            try:
                with _span_in_batch(tool):
                    return await self._in_batch(batch_tool, {"tool": tool, "arguments": arguments})
            except ToolFailureError as failure:
                if failure.is_outage:
                    raise
                if batch_tool in (said := failure.error.message) and NO_TOOL.search(said):
                    self._batch_tool = None
        return await self._call_when_free(
            tool,
            arguments,
            # After a failed batch, each call is made alone, so that one bad call fails no other.
        )

    def _start(self, work: Coroutine[Any, Any, None]) -> "asyncio.Task[None]":
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)
        return task

    def _is_hung(self) -> bool:
        """Returns whether a call just timed out, in an outage that has outlasted `mcp_patience`."""
        if not self._last_failure or self.worth_retrying(now := time.monotonic()):
            return False
        at, failure = self._last_failure
        return failure.error.kind == "timeout" and now - at < 2 * self._settings.mcp_timeout

    async def _require_recovery(self, tool: str, arguments: dict[str, Any]) -> None:
        """Lets one call at a time probe the server, while the others fail fast."""

        async def probe() -> None:
            with suppress(ToolFailureError):
                await self._call_when_free(tool, arguments)

        if not self._probe or self._probe[1].done():
            self._probe = time.monotonic() + _PROBE_WAIT, self._start(probe())
        deadline, task = self._probe
        await asyncio.wait([task], timeout=max(deadline - time.monotonic(), 0))
        if self._is_hung():
            raise ToolFailureError("timeout", "the server has stopped answering")

    async def _in_batch(self, batch_tool: str, call: dict[str, Any]) -> Any:
        if len(self._waiting) % _BATCH == 0:
            self._start(self._send_batch(batch_tool))
        future = asyncio.get_running_loop().create_future()
        self._waiting.append((call, future))
        return await future

    async def _send_batch(self, batch_tool: str) -> None:
        batch, self._waiting = self._waiting[:_BATCH], self._waiting[_BATCH:]
        try:
            answer = await self._call_when_free(batch_tool, {"calls": [call for call, _ in batch]})
            results = answer.get("results") if isinstance(answer, dict) else None
            if not isinstance(results, list) or len(results) != len(batch):
                raise ToolFailureError("bad_result", "a batch lacks a result for each call")
        except Exception as error:
            results = [error] * len(batch)
        for (_, future), result in zip(batch, results, strict=True):
            if future.done():
                continue
            if isinstance(result, Exception):
                future.set_exception(result)
            else:
                future.set_result(result)

    async def _call_when_free(self, tool: str, arguments: dict[str, Any]) -> Any:
        queued = time.monotonic()
        async with self._slots:
            if self._last_failure and self._last_failure[0] > queued:
                # Queued calls share the failure, instead of timing out one by one.
                error = self._last_failure[1].error
                raise ToolFailureError(error.kind, error.message)
            try:
                result = await self._timed(tool, arguments, self._settings.mcp_timeout)
            except ToolFailureError as failure:
                if not failure.is_outage:
                    self._down_since = self._last_failure = None
                    raise
                self._down_since = self._down_since or queued
                self._last_failure = time.monotonic(), failure
                if not self.worth_retrying(queued):
                    self._connection_for(tool).reset()  # A hung session would never recover.
                raise
        self._down_since = self._last_failure = None
        return result

    async def _timed(self, tool: str, arguments: dict[str, Any], seconds: float) -> Any:
        connection = self._connection_for(tool)
        try:
            async with asyncio.timeout(seconds):
                return await connection.call(tool, arguments)
        except TimeoutError:
            raise ToolFailureError("timeout", f"no answer in {seconds:g} s") from None
