"""Runs the stage table on Kafka: one consumer group for each stage."""

import asyncio
import gc
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

import structlog

from triage_schemas import topics
from triage_schemas.base import Envelope, Reason
from triage_shared.kafka.codec import parse, record_of
from triage_shared.kafka.runtime import Runtime
from triage_shared.kafka.versions import restart_outdated, version_headers
from triage_shared.runtime.arrivals import accept
from triage_shared.runtime.records import Record
from triage_shared.runtime.stages import STAGES, Output, Stage, Step, apply
from triage_shared.telemetry.logs import ids_of
from triage_shared.telemetry.metrics import STAGE_ERRORS
from triage_shared.telemetry.outputs import observe, start_series
from triage_shared.telemetry.traces import mark_failed, record_span, trace_headers

log = structlog.get_logger()

# This header holds the Unix time at which the ticket reached `tickets.inbound`.
ENTERED_HEADER = "entered-at"


async def run_stages(runtime: Runtime, steps: Mapping[str, Step[Any]], version: str = "") -> None:
    """Runs the stages that these steps belong to, until the runtime stops.

    `version` is the version of the profile that the steps follow.
    """
    gc.freeze()  # A full collection would walk all that was loaded at start, and delay tickets.
    async with asyncio.TaskGroup() as lanes:
        for stage in STAGES:
            if stage.name in steps:
                lanes.create_task(StageRunner(runtime, stage, steps[stage.name], version).run())


class StageRunner:
    def __init__(self, runtime: Runtime, stage: Stage, step: Step[Any], version: str = "") -> None:
        self._version = version
        self._runtime = runtime
        self._stage = stage
        self._step = step

    async def run(self) -> None:
        stage = self._stage
        start_series(stage)
        await self._runtime.consume(
            stage.name, [stage.reads], self.handle, rescue=self._rescue, max_records=stage.batch
        )

    async def handle(self, batch: list[Record]) -> None:
        """Returns once each record's output, or its dead letter, is acknowledged."""
        await self._pass_on(self._step, batch)

    async def _rescue(self, batch: list[Record]) -> None:
        name = self._stage.name
        detail = f"The {name} stage crashed or hung each time that it tried this ticket."

        def give_up(envelope: Envelope) -> Output:
            STAGE_ERRORS.labels(name, "crash").inc()
            log.error("stage_crashed", stage=name, **ids_of(envelope))
            return self._step.rescue(envelope, Reason(code="internal_error", detail=detail))

        await self._pass_on(Step(give_up, self._step.rescue), batch)

    async def _pass_on(self, step: Step[Any], batch: list[Record]) -> None:
        bus = self._runtime.bus
        tickets = await restart_outdated(
            bus, self._version, await bus.parse_each(batch, self._read)
        )
        try:
            outputs = await self._apply(step, tickets)
        except Exception:
            # A rescue failed too. Each ticket is retried alone, so that it holds up no other.
            outputs = []
            for ticket in tickets:
                try:
                    outputs += await self._apply(step, [ticket])
                except Exception as error:
                    log.error("rescue_failed", exc_info=error, **ids_of(ticket[1]))
                    cause = f"the {self._stage.name} stage could not pass it on"
                    await bus.dead_letter([(ticket[0], f"{cause}: {type(error).__name__}")])
        await bus.publish([record for _, record in outputs])
        now = time.time()
        for output, record in outputs:
            observe(output, record, now - float(record.headers[ENTERED_HEADER]))

    def _read(self, record: Record) -> Envelope:
        if record.topic == topics.INBOUND:
            return accept(record)
        return parse(self._stage.takes, record)

    async def _apply(
        self, step: Step[Any], tickets: list[tuple[Record, Envelope]]
    ) -> list[tuple[Output, Record]]:
        headers = [
            {ENTERED_HEADER: _entered(record)} | version_headers(record, self._version)
            for record, _ in tickets
        ]

        @contextmanager
        def traced(place: int) -> Iterator[None]:
            record, envelope = tickets[place]
            with (
                self._runtime.traffic.ticket(self._stage.slow),
                record_span("process", record) as span,
            ):
                if span.is_recording():
                    span.set_attribute("messaging.consumer.group.name", self._stage.name)
                    span.set_attributes({f"triage.{k}": v for k, v in ids_of(envelope).items()})
                headers[place] |= trace_headers()
                yield
            self._runtime.health.beat(self._stage.name)

        envelopes = [envelope for _, envelope in tickets]
        work = partial(apply, self._stage, step, envelopes, _report, traced, self._stage.threads)
        started = time.monotonic()
        outputs = await work()
        if self._runtime.health.frozen_since(started):
            # The process was suspended, so timeouts may have fired wrongly. The batch is run again.
            outputs = await work()
        return [
            (output, record_of(*output, passed))
            for output, passed in zip(outputs, headers, strict=True)
        ]


def _entered(record: Record) -> str:
    stamp = record.headers.get(ENTERED_HEADER, "")
    if record.topic != topics.INBOUND and re.fullmatch(r"[0-9]{1,12}\.[0-9]{3}", stamp):
        return stamp
    return f"{record.timestamp.timestamp():.3f}"


def _report(stage: Stage, envelope: Envelope, error: BaseException) -> None:
    STAGE_ERRORS.labels(stage.name, "exception").inc()
    mark_failed(error)
    log.error("stage_failed", stage=stage.name, exc_info=error, **ids_of(envelope))
