"""The life of a service's process: telemetry, signals, and how it ends."""

import asyncio
import signal
import sys
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager

import structlog

from triage_shared.errors import UserError
from triage_shared.kafka.background import expire_blobs, watch_blobs, watch_gaps
from triage_shared.kafka.bus import Bus
from triage_shared.kafka.runtime import Runtime
from triage_shared.runtime.settings import Settings
from triage_shared.telemetry.endpoint import serve_endpoint
from triage_shared.telemetry.health import STARTING, Health, exit_after
from triage_shared.telemetry.logs import start_logs
from triage_shared.telemetry.settings import TelemetrySettings
from triage_shared.telemetry.targets import announce
from triage_shared.telemetry.traces import start_traces

log = structlog.get_logger()

Serve = Callable[[Runtime], Awaitable[None]]

# Threads, clients and the last spans get this long to finish after the service ends.
_EXIT_SECONDS = 20


def run_service(
    service: str,
    settings: Settings,
    telemetry: TelemetrySettings,
    connecting: AbstractAsyncContextManager[Bus],
    serve: Serve,
) -> int:
    """Runs the service until SIGTERM or SIGINT, and returns the exit status.

    An error before the service is up is raised instead, for the person who started it.
    """
    sys.setswitchinterval(0.001)  # A fast lane needs the GIL many times for one ticket.
    start_logs(service, telemetry.log_level)
    if telemetry.exports_traces:
        start_traces(service)
    health = Health(telemetry.stall_seconds)
    health.problem(STARTING, "starting")
    with (
        serve_endpoint(service, health, telemetry) as address,
        announce(settings, service, address),
    ):
        log.info("listening", metrics=f"http://{address}/metrics")
        try:
            asyncio.run(_run(service, connecting, health, serve))
        except Exception as error:
            if STARTING in health.problems() and not isinstance(error, ExceptionGroup):
                raise
            log.error("failed", cause=_cause(error), exc_info=error)
            return 1
    log.info("stopped")
    return 0


async def _run(
    service: str, connecting: AbstractAsyncContextManager[Bus], health: Health, serve: Serve
) -> None:
    signals = (signal.SIGTERM, signal.SIGINT)
    loop = asyncio.get_running_loop()
    try:
        async with connecting as bus:
            runtime = Runtime(bus, health, asyncio.Event(), asyncio.Lock())

            def drain() -> None:
                log.info("draining")
                runtime.stopping.set()
                for number in signals:
                    loop.remove_signal_handler(number)  # A second signal ends the process at once.

            for number in signals:
                loop.add_signal_handler(number, drain)
            background = [
                asyncio.create_task(health.watch()),
                asyncio.create_task(expire_blobs(runtime.bus.blobs)),
                asyncio.create_task(watch_blobs(runtime.bus.blobs, health)),
                asyncio.create_task(watch_gaps(runtime, service)),
            ]
            try:
                await serve(runtime)
            finally:
                for task in background:
                    task.cancel()
    finally:
        exit_after(_EXIT_SECONDS)


def _cause(error: BaseException) -> str:
    """Describes an error for the log. Only a `UserError` is known not to quote a ticket."""
    if isinstance(error, BaseExceptionGroup):
        return _cause(error.exceptions[0])
    return str(error) if isinstance(error, UserError) else type(error).__name__
