"""Keeps the background work going through outages of the store and of Kafka."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Sequence

import httpx2
import structlog

from triage_desk import erasure, storage
from triage_desk.desk import DeskContext
from triage_desk.storage import outbox
from triage_desk.storage.errors import UNAVAILABLE
from triage_desk.storage.lease import Lease
from triage_desk.upgrade import upgrade
from triage_desk.workers import archiver, gauges, insights, timers, webhook
from triage_desk.workers.pager import Pager
from triage_shared.kafka.bus import BusError
from triage_shared.kafka.catching_up import catch_up
from triage_shared.kafka.layout import DESK_GROUP
from triage_shared.kafka.runtime import Runtime
from triage_shared.runtime.records import Record

log = structlog.get_logger()


async def _repeat(
    runtime: Runtime, name: str, seconds: float, job: Callable[[], Awaitable[None]]
) -> None:
    while not runtime.stopping.is_set():
        pause = seconds
        try:
            await job()
            runtime.health.clear(name)
        except UNAVAILABLE as error:
            runtime.health.problem(name, f"Redis is unavailable: {type(error).__name__}")
            pause = 1
        except OSError as error:
            runtime.health.problem(name, f"The blob store is unavailable: {type(error).__name__}")
            pause = 10
        except BusError as error:
            runtime.health.problem(name, str(error))
            pause = 1
        except Exception as error:  # One bad ticket must not stop the pages or the other loops.
            log.exception("loop_failed", loop=name)
            runtime.health.problem(name, type(error).__name__)
            pause = 1
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(runtime.stopping.wait(), pause)


async def run_workers(
    desk: DeskContext, runtime: Runtime, pager: Pager, client: httpx2.AsyncClient
) -> None:
    store, lease = desk.store, Lease(desk.store)

    async def publish(records: Sequence[Record]) -> None:
        await store.sync()  # The changes that caused these records become durable first.
        await runtime.bus.publish(records)

    async def wait_for_intake() -> None:
        await catch_up(runtime.bus, DESK_GROUP, desk.settings.desk_stage_wait_seconds)

    async def relay() -> None:
        if await outbox.pending(store) and await lease.held():
            await outbox.relay(store, publish)

    async def insights_job() -> None:
        if await storage.insights.any_changed(store) and await lease.held():
            await insights.publish_insights(store, publish)

    async def apply_retention() -> None:
        await erasure.expire(desk)
        await insights.review_signals(store)

    async with asyncio.TaskGroup() as tasks:
        for name, seconds, job in (
            ("relay", 0.1, relay),
            ("webhook", 0.25, lambda: webhook.run_webhook(desk, client)),
            ("pager", 0.5, pager.run),
            ("insights", 2, insights_job),
            ("gauges", 2, lambda: gauges.measure(desk)),
            ("retention", 600, apply_retention),
        ):
            tasks.create_task(_repeat(runtime, name, seconds, job))
        timing = tasks.create_task(
            _repeat(runtime, "timers", 0.1, lambda: timers.run_timers(desk, wait_for_intake))
        )
        upgrading = tasks.create_task(_repeat(runtime, "upgrade", 600, lambda: upgrade(desk)))
        archiving = tasks.create_task(_repeat(runtime, "archive", 10, lambda: archiver.run(desk)))
        await runtime.stopping.wait()
        upgrading.cancel()
        archiving.cancel()
        timing.cancel()  # It may be waiting for a consumer that has stopped.
