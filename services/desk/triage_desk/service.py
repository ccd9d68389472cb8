"""`triage serve desk`: the pages, the intake from Kafka and the background work."""

import asyncio
import contextlib
import socket
from collections.abc import Iterator
from functools import partial

import uvicorn

from triage_desk.desk import open_desk
from triage_desk.intake.consumer import take_batch
from triage_desk.settings import DeskSettings
from triage_desk.web.app import open_app
from triage_desk.web.trial import OpenSteps
from triage_desk.workers.loops import run_workers
from triage_schemas import topics
from triage_shared.errors import UserError
from triage_shared.kafka.runtime import Runtime
from triage_shared.profile import Profile
from triage_shared.redis_client import UNAVAILABLE
from triage_shared.settings import Settings

# Dead letters have a group of their own, so that a flood of them holds up no ticket.
_GROUPS = {
    "desk": (*topics.DECISIONS, topics.DELIVERIES),
    "desk-dead-letters": (topics.DEAD_LETTER,),
}


class _Server(uvicorn.Server):
    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        """The runtime handles signals."""
        yield


def _listen(settings: DeskSettings) -> socket.socket:
    host, port = settings.desk_host, settings.desk_port
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise UserError(f"the desk cannot listen on {host}:{port}: {error.strerror}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


async def serve(
    profile: Profile, settings: Settings, runtime: Runtime, open_steps: OpenSteps
) -> None:
    async with contextlib.AsyncExitStack() as stack:
        desk = await stack.enter_async_context(open_desk(profile, settings))
        listener = stack.enter_context(_listen(desk.settings))
        site = open_app(desk, settings, runtime.bus.publish, open_steps)
        config = uvicorn.Config(
            await stack.enter_async_context(site),
            lifespan="off",
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_graceful_shutdown=5,
        )
        server, take = _Server(config), partial(take_batch, desk, runtime.bus)
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(server.serve([listener]))
            tasks.create_task(run_workers(desk, runtime))
            for group, names in _GROUPS.items():
                tasks.create_task(runtime.consume(group, names, take, retry_on=UNAVAILABLE))
            try:
                await runtime.stopping.wait()
            finally:  # a failed task stops the others too, even one that misses its cancellation
                runtime.stopping.set()
                server.should_exit = True
