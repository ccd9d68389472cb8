"""Publishes tickets, and waits for their decisions."""

import json
import sys
import time
from collections import Counter, deque
from collections.abc import AsyncIterator, Iterable
from contextlib import suppress
from dataclasses import replace

from triage_cli.batching import batches_of
from triage_cli.display import Display
from triage_cli.inputs.items import Item
from triage_schemas import topics
from triage_schemas.decision import Decision
from triage_shared.errors import UndecodableError
from triage_shared.kafka.bus import Bus
from triage_shared.kafka.codec import key_of, parse
from triage_shared.kafka.reading import follow
from triage_shared.runtime.records import Record

Inputs = Iterable[Item]
Run = tuple[str, str]  # A run is identified by a ticket id and a request id.

_BATCH = 500


async def _publish(bus: Bus, inputs: Inputs, display: Display) -> AsyncIterator[list[Run]]:
    """Regularly yields the runs that Kafka has just acknowledged, even if there are none."""
    async for batch in batches_of(inputs, display.complain, _BATCH):
        await bus.publish([replace(item, key=key_of(item.arrival.ticket_id)) for item in batch])
        yield [(item.arrival.ticket_id, item.arrival.request_id) for item in batch]


async def publish_only(bus: Bus, inputs: Inputs, as_json: bool) -> int:
    """Prints how many were sent, even if Kafka fails. Returns how many inputs were unreadable."""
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
    """Shows a decision for each input, in order. Duplicates and other decisions are ignored."""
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
        # Polling only between publishes means that no decision is read before it is expected.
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
