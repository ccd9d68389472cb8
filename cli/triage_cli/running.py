"""Runs a stream of tickets through the stages in this process, in order and in flat memory."""

import asyncio
import os
import sys
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterable, Iterator

from triage_cli.inputs import BadInput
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


def _batches(
    inputs: Iterable[Record | BadInput], complain: Callable[[object], None]
) -> Iterator[list[Arrival]]:
    batch: list[Arrival] = []
    size = 0
    for item in inputs:
        if isinstance(item, BadInput):
            complain(item)
            continue
        try:
            batch.append(accept(item))
        except UndecodableError as error:
            complain(error)
        size += len(item.value)
        if len(batch) == _BATCH or size > _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


async def decisions_of(
    profile: Profile, inputs: Iterable[Record | BadInput], complain: Callable[[object], None]
) -> AsyncIterator[Decision]:
    """The encoder frees the interpreter while it works, so a batch a core keeps them all busy."""
    sys.setswitchinterval(0.0005)  # an encoder that has finished must not wait long for its turn
    at_once = min(os.cpu_count() or 1, 8) + 1
    running: deque[asyncio.Task[list[Decision]]] = deque()
    async with open_steps(profile, Settings(keep_blobs=False)) as steps:
        for batch in _batches(inputs, complain):
            running.append(asyncio.create_task(decide(steps, batch)))
            for decision in await running.popleft() if len(running) == at_once else ():
                yield decision
        while running:
            for decision in await running.popleft():
                yield decision
