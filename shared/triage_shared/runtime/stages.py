"""The table of stages and topics, and how a stage is applied to a batch."""

import asyncio
import inspect
import time
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import chain, starmap
from typing import Any, Generic, NamedTuple, TypeVar

from triage_schemas import topics
from triage_schemas.base import Envelope, Hop, Reason
from triage_schemas.inbound import Arrival
from triage_schemas.ticket import Ticket

In = TypeVar("In", bound=Envelope)


@dataclass(frozen=True)
class Stage:
    """Each stage has a consumer group of its own, so a slow lane never holds up a fast one."""

    name: str
    service: str
    reads: str
    takes: type[Envelope]
    writes: tuple[str, ...]
    # At most this many tickets are taken from Kafka at once, and they are published together.
    batch: int = 256
    threads: int = 1  # More threads help only on Kafka, and only if the step releases the GIL.

    @property
    def slow(self) -> bool:
        return self.reads in (topics.INBOUND_SLOW, topics.EXTRACTED_SLOW)


_EXTRACTED = (topics.EXTRACTED, topics.EXTRACTED_SLOW)
_FROM_INTAKE = (topics.LOOKUPS, topics.LOOKUPS_URGENT, topics.ROUTED, topics.NO_REPLY)

# The stages are in order: each writes only to topics that later stages read.
STAGES = (
    Stage("extract", "extractor", topics.INBOUND, Arrival, (topics.INBOUND_SLOW, *_EXTRACTED)),
    Stage("extract-slow", "extractor", topics.INBOUND_SLOW, Arrival, _EXTRACTED, batch=1),
    Stage("classify", "classifier", topics.EXTRACTED, Ticket, (topics.CLASSIFIED,), 64, threads=2),
    Stage("classify-slow", "classifier", topics.EXTRACTED_SLOW, Ticket, (topics.CLASSIFIED,), 16),
    Stage("intake", "gate", topics.CLASSIFIED, Ticket, (*_FROM_INTAKE, topics.HUMAN_QUEUE)),
    Stage("lookup-urgent", "tools", topics.LOOKUPS_URGENT, Ticket, (topics.EVIDENCE,)),
    Stage("lookup", "tools", topics.LOOKUPS, Ticket, (topics.EVIDENCE,)),
    Stage("evidence", "gate", topics.EVIDENCE, Ticket, (topics.ROUTED, topics.HUMAN_QUEUE)),
    Stage("draft", "drafter", topics.ROUTED, Ticket, (topics.WRITTEN,)),
    Stage("review", "gate", topics.WRITTEN, Ticket, (topics.DRAFTS, topics.HUMAN_QUEUE)),
)
STAGE_SERVICES = tuple(dict.fromkeys(stage.service for stage in STAGES))


class Output(NamedTuple):
    topic: str
    envelope: Envelope


@dataclass(frozen=True)
class Step(Generic[In]):
    """A stage's work on one envelope.

    A plain `run` may compute and block; an async one must only wait. `rescue` takes over when
    `run` fails, or is known to kill the process. It must send the ticket on towards a person.
    `prepare` loads what `run` would otherwise load when a ticket first needs it.
    """

    run: Callable[[In], Output] | Callable[[In], Awaitable[Output]]
    rescue: Callable[[In, Reason], Output]
    prepare: Callable[[], object] | None = None


# This is called with each exception that a stage raises.
OnError = Callable[[Stage, Envelope, BaseException], None]

# This wraps the work on the envelope at an index of the batch, in that work's thread or task.
Around = Callable[[int], AbstractContextManager[object]]


def failed(ticket: Ticket, reason: Reason) -> Ticket:
    return ticket.model_copy(update={"failures": (*ticket.failures, reason)})


def stamped(envelope: In, trail: Iterable[Hop]) -> In:
    return envelope.model_copy(update={"trail": tuple(trail)})


async def apply(
    stage: Stage,
    step: Step[Any],
    batch: Sequence[Envelope],
    on_error: OnError,
    around: Around = nullcontext,
    threads: int = 1,
) -> list[Output]:
    """Calls `run_stage`, and adds each hop to its envelope's trail."""
    done = await run_stage(stage, step, batch, on_error, around, threads)
    return [
        Output(topic, stamped(envelope, (*before.trail, hop)))
        for before, ((topic, envelope), hop) in zip(batch, done, strict=True)
    ]


async def run_stage(
    stage: Stage,
    step: Step[Any],
    batch: Sequence[Envelope],
    on_error: OnError,
    around: Around = nullcontext,
    threads: int = 1,
) -> list[tuple[Output, Hop]]:
    """Returns an output and a hop for each envelope, in order. An exception fails only its ticket.

    Plain steps run in a thread, so that they never starve the event loop's heartbeats.
    """
    run: Callable[[Envelope], Any] = step.run

    def rescue(envelope: Envelope, error: Exception) -> Output:
        on_error(stage, envelope, error)
        detail = f"The {stage.name} stage failed: {type(error).__name__}: {str(error)[:300]}"
        return step.rescue(envelope, Reason(code="internal_error", detail=detail))

    def hop(started: float) -> Hop:
        ms = round((time.perf_counter() - started) * 1000, 3)
        return Hop(stage=stage.name, at=datetime.now(UTC), ms=ms)

    def compute(place: int, envelope: Envelope) -> tuple[Output, Hop]:
        started = time.perf_counter()
        with around(place):
            try:
                output = run(envelope)
            except Exception as error:
                output = rescue(envelope, error)
        return output, hop(started)

    async def wait(place: int, envelope: Envelope) -> tuple[Output, Hop]:
        started = time.perf_counter()
        with around(place):
            try:
                output = await run(envelope)
            except Exception as error:
                output = rescue(envelope, error)
        return output, hop(started)

    if inspect.iscoroutinefunction(run):
        return await asyncio.gather(*starmap(wait, enumerate(batch)))
    waiting = enumerate(batch)

    def share() -> list[tuple[int, tuple[Output, Hop]]]:
        return [(place, compute(place, envelope)) for place, envelope in waiting]

    if min(threads, len(batch)) == 1:
        return [result for _, result in await asyncio.to_thread(share)]
    shares = [asyncio.to_thread(share) for _ in range(min(threads, len(batch)))]
    done = dict(chain.from_iterable(await asyncio.gather(*shares)))
    return [done[place] for place in range(len(batch))]
