"""Runs a stream of tickets through the stages in this process, in order and in flat memory."""

import asyncio
import os
import sys
import threading
from collections import deque
from collections.abc import AsyncGenerator, Callable, Iterable

from triage_cli.inputs.items import Accepted, BadInput
from triage_cli.wiring import open_steps
from triage_schemas.decision import Decision
from triage_schemas.inbound import Arrival
from triage_shared.arrivals import accept
from triage_shared.errors import UndecodableError
from triage_shared.in_process import decide
from triage_shared.profile import Profile
from triage_shared.records import Record
from triage_shared.settings import Settings

_BATCH, _BATCH_BYTES = 64, 4_000_000
_LINGER = 0.1  # seconds that tickets from a slow pipe wait for their batch to fill


class _Batches:
    """Reads in a thread of its own, so that a silent pipe holds up neither output nor Ctrl-C."""

    def __init__(
        self, inputs: Iterable[Record | BadInput], complain: Callable[[object], None]
    ) -> None:
        self._changed = threading.Condition()
        self._batch: list[Arrival] = []
        self._size = 0
        self._read_all = False
        self._error: Exception | None = None
        threading.Thread(target=self._read, args=(inputs, complain), daemon=True).start()

    def _is_full(self) -> bool:
        return len(self._batch) == _BATCH or self._size > _BATCH_BYTES

    def _read(
        self, inputs: Iterable[Record | BadInput], complain: Callable[[object], None]
    ) -> None:
        try:
            for item in inputs:
                if isinstance(item, BadInput):
                    complain(item)
                    continue
                try:
                    self._add(item.arrival if isinstance(item, Accepted) else accept(item))
                except UndecodableError as error:
                    complain(error)
        except Exception as error:
            self._error = error
        with self._changed:
            self._read_all = True
            self._changed.notify()

    def _add(self, arrival: Arrival) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._is_full())
            self._batch.append(arrival)
            self._size += len(arrival.content)
            if self._is_full():
                self._changed.notify()

    def take(self) -> list[Arrival] | None:
        """Blocks for a moment. Empty while the input is silent, and None once it has ended."""
        with self._changed:
            self._changed.wait_for(lambda: self._is_full() or self._read_all, _LINGER)
            batch, self._batch, self._size = self._batch, [], 0
            self._changed.notify()
            return None if self._read_all and not batch else batch

    def raise_any_error(self) -> None:
        if self._error:
            raise self._error


async def decisions_of(
    profile: Profile, inputs: Iterable[Record | BadInput], complain: Callable[[object], None]
) -> AsyncGenerator[Decision, None]:
    """The encoder frees the interpreter while it works, so a batch a core keeps them all busy."""
    sys.setswitchinterval(0.0005)  # an encoder that has finished must not wait long for its turn
    at_once = min(os.cpu_count() or 1, 8) + 1
    running: deque[asyncio.Task[list[Decision]]] = deque()
    async with open_steps(profile, Settings(keep_blobs=False)) as steps:
        batches = _Batches(inputs, complain)
        try:
            while (batch := await asyncio.to_thread(batches.take)) is not None:
                if batch:
                    running.append(asyncio.create_task(decide(steps, batch)))
                while running and (len(running) == at_once or running[0].done()):
                    for decision in await running.popleft():
                        yield decision
            while running:
                for decision in await running.popleft():
                    yield decision
        finally:
            for task in running:
                task.cancel()
        batches.raise_any_error()
