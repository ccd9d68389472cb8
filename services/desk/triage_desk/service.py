"""Runs `triage serve desk`: the pages, the intake from Kafka and the background work."""

import asyncio
import contextlib
from functools import partial

import httpx2

from triage_desk.access.sso import SsoSettings
from triage_desk.desk import DeskContext
from triage_desk.intake.consumer import take_batch
from triage_desk.storage.errors import UNAVAILABLE
from triage_desk.storage.store_journal import open_store_journal
from triage_desk.web.app import open_app
from triage_desk.web.journaling import with_journal
from triage_desk.web.trial import OpenSteps
from triage_desk.workers.loops import run_workers
from triage_desk.workers.pager import Pager
from triage_shared.kafka.layout import GROUPS
from triage_shared.kafka.runtime import Runtime
from triage_shared.runtime.settings import Settings
from triage_shared.runtime.web_server import WebServer, listen


async def serve(
    desk: DeskContext,
    settings: Settings,
    sign_on: SsoSettings,
    runtime: Runtime,
    open_steps: OpenSteps,
    webhook_client: httpx2.AsyncClient,
) -> None:
    async with contextlib.AsyncExitStack() as stack:
        journal = await stack.enter_async_context(open_store_journal(desk.store, runtime))
        pager = Pager(desk)
        host, port = desk.settings.desk_host, desk.settings.desk_port
        listener = stack.enter_context(listen("the desk", host, port))
        site = open_app(desk, settings, sign_on, runtime.bus.publish, open_steps)
        server = WebServer(
            with_journal(await stack.enter_async_context(site), journal),
            timeout_graceful_shutdown=5,
        )
        take = partial(take_batch, desk, runtime.bus)
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(server.serve([listener]))
            tasks.create_task(journal.run())
            tasks.create_task(run_workers(desk, runtime, pager, webhook_client))
            for name, service, reads, _ in GROUPS:
                if service == "desk":
                    tasks.create_task(runtime.consume(name, reads, take, retry_on=UNAVAILABLE))
            try:
                await runtime.stopping.wait()
            finally:
                # A failed task must stop the others too, even one that misses its cancellation.
                runtime.stopping.set()
                server.should_exit = True
