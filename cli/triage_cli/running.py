"""Runs a stream of tickets through the stages with no server, in order and in flat memory."""

import asyncio
import os
import sys
from collections import Counter, deque
from collections.abc import AsyncGenerator, Iterable, Mapping, Sequence
from contextlib import aclosing, closing
from typing import Any

from triage_cli import bootstrap
from triage_cli.batching import Complain, batches_of
from triage_cli.inputs.items import Item
from triage_cli.run_worker import RunWorker
from triage_schemas.decision import Decision
from triage_schemas.inbound import Arrival
from triage_shared.profile import Profile
from triage_shared.runtime.in_process import decide
from triage_shared.runtime.stages import Step

_BATCH = 64
_MOST_PROCESSES = 8
LONG_RUN = 512  # From this many tickets, further processes are worth their time to start.


class _Pool:
    """This process and, once the run proves long, one worker process for each further core."""

    def __init__(self, profile: Profile, steps: Mapping[str, Step[Any]]) -> None:
        self._profile, self._steps = profile, steps
        self.size = min(os.cpu_count() or 1, _MOST_PROCESSES)
        self._workers: list[RunWorker] = []
        self._batches: Counter[RunWorker | None] = Counter()  # None stands for this process.
        self._tickets = 0

    async def decide(self, arrivals: Sequence[Arrival]) -> list[Decision]:
        """Gives the batch to the process that has the fewest."""
        self._tickets += len(arrivals)
        if self._tickets > LONG_RUN and len(arrivals) == _BATCH and not self._workers:
            self._workers = [RunWorker(self._profile) for _ in range(self.size - 1)]
        ready = [*(worker for worker in self._workers if worker.ready), None]
        worker = min(ready, key=self._batches.__getitem__)
        self._batches[worker] += 1
        try:
            return await (worker.decide(arrivals) if worker else decide(self._steps, arrivals))
        finally:
            self._batches[worker] -= 1

    def close(self) -> None:
        for worker in self._workers:
            worker.stop()


async def decisions_of(
    profile: Profile, inputs: Iterable[Item], complain: Complain
) -> AsyncGenerator[Decision, None]:
    """Yields one decision for each ticket, in the order of the input."""
    sys.setswitchinterval(0.0005)  # An encoder that has finished must not wait long for its turn.
    async with bootstrap.open_steps(profile, bootstrap.settings(keep_blobs=False)) as steps:
        with closing(_Pool(profile, steps)) as pool:
            async with aclosing(_in_order(pool, inputs, complain)) as decisions:
                async for decision in decisions:
                    yield decision


async def _in_order(
    pool: _Pool, inputs: Iterable[Item], complain: Complain
) -> AsyncGenerator[Decision, None]:
    """Yields the decisions in order. Two batches per process are in flight, so none is idle."""
    running: deque[asyncio.Task[list[Decision]]] = deque()
    stopped: Exception | None = None
    try:
        try:
            async for batch in batches_of(inputs, complain, _BATCH):
                if arrivals := [item.arrival for item in batch]:
                    running.append(asyncio.create_task(pool.decide(arrivals)))
                while running and (len(running) == 2 * pool.size or running[0].done()):
                    for decision in await running[0]:
                        yield decision
                    running.popleft()
        except Exception as error:  # The batches before it still get their decisions.
            stopped = error
        while running:
            for decision in await running.popleft():
                yield decision
    finally:
        for task in running:
            task.cancel()
    if stopped:
        raise stopped
