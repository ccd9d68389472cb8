"""Publishes tickets, and waits for their decisions."""

import asyncio
import json
import sys
import threading
import time
from collections import Counter, deque
from collections.abc import AsyncIterator, Iterable
from contextlib import suppress
from dataclasses import replace
from queue import Queue

from triage_cli.display import Display
from triage_cli.inputs import BadInput
from triage_schemas import topics
from triage_schemas.decision import Decision
from triage_shared.arrivals import accept
from triage_shared.errors import UndecodableError
from triage_shared.kafka.bus import LARGEST_VALUE, Bus
from triage_shared.kafka.codec import key_of, parse
from triage_shared.kafka.reading import follow
from triage_shared.records import Record

Inputs = Iterable[Record | BadInput]
Run = tuple[str, str]  # a ticket id and a request id

_BATCH = 500


async def _as_they_come(inputs: Inputs) -> AsyncIterator[list[Record | BadInput]]:
    """Reads in a thread, so that a pipe which stays open holds back nothing that it has given."""
    ahead: Queue[Record | BadInput | Exception | None] = Queue(_BATCH)

    def read() -> None:
        try:
            for item in inputs:
                ahead.put(item)
                if isinstance(item, Record) and len(item.value) > LARGEST_VALUE:
                    ahead.join()
            ahead.put(None)
        except Exception as error:
            ahead.put(error)

    threading.Thread(target=read, daemon=True).start()
    while True:
        await asyncio.sleep(0.01)
        taken = [ahead.get() for _ in range(ahead.qsize())]
        yield [item for item in taken if isinstance(item, Record | BadInput)]
        for item in taken:
            if isinstance(item, Exception):
                raise item
            if item is None:
                return
            ahead.task_done()


async def _publish(bus: Bus, inputs: Inputs, display: Display) -> AsyncIterator[list[Run]]:
    """Yields the runs that Kafka has just acknowledged, often, and also when there are none."""
    async for items in _as_they_come(inputs):
        records, runs = [], []
        for item in items:
            if isinstance(item, BadInput):
                display.complain(item)
                continue
            try:
                arrival = accept(item)
            except UndecodableError as error:
                display.complain(error)
                continue
            records.append(replace(item, key=key_of(arrival.ticket_id)))
            runs.append((arrival.ticket_id, arrival.request_id))
        await bus.publish(records)
        yield runs


async def publish_only(bus: Bus, inputs: Inputs, as_json: bool) -> int:
    """Says how many were sent, also where Kafka then fails. Returns how many were not read."""
    display = Display(as_json, detail=False, advance=lambda: None)
    sent = 0
    try:
        async for runs in _publish(bus, inputs, display):
            sent += len(runs)
            for ticket_id, request_id in runs if as_json else ():
                print(json.dumps({"ticket_id": ticket_id, "request_id": request_id}))
    finally:
        print(f"{sent:,} sent.", file=sys.stderr if as_json else sys.stdout)
    return display.problems


async def publish_and_wait(bus: Bus, inputs: Inputs, display: Display, patience: float) -> None:
    """Show a decision for each input, in order. Those of others, and copies, are passed over."""
    order: deque[Run] = deque()
    owed: Counter[Run] = Counter()
    arrived: dict[Run, Decision] = {}
    moved = time.monotonic()

    def collect(records: list[Record]) -> None:
        nonlocal moved
        for record in records:
            with suppress(UndecodableError):
                decision = parse(Decision, record)
                run = (decision.ticket_id, decision.request_id)
                if run in owed and run not in arrived:
                    arrived[run], moved = decision, time.monotonic()
        while order and (run := order[0]) in arrived:
            display.show(arrived[order.popleft()])
            owed[run] -= 1
            if not owed[run]:
                del owed[run], arrived[run]
        sys.stdout.flush()

    async with follow(bus, topics.DECISIONS) as reader:
        # Polling only between publishes means that no decision is read before it is owed.
        async for runs in _publish(bus, inputs, display):
            order += runs
            owed.update(runs)
            collect(await reader.poll(wait=0))
        moved = time.monotonic()
        while order and time.monotonic() - moved < patience:
            collect(await reader.poll())
    for run in order:
        if run in arrived:
            display.show(arrived[run])
        else:
            display.complain(
                f"{run[0]} was sent, but had no decision in {patience:g} s; see `triage status`"
            )
