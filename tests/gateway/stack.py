"""The five stages and the desk in this process, on real Kafka and Redis. It starts quickly."""

import asyncio
import os
from contextlib import asynccontextmanager
from unittest.mock import patch

import httpx2

from deploy.processes import free_port, listening
from tests.bus import open_runtime
from tests.desk.support import until
from triage_cli import bootstrap
from triage_cli.bootstrap import open_store
from triage_desk.access.keys import add_key
from triage_shared.kafka.runner import run_stages
from triage_shared.runtime.settings import Settings


@asynccontextmanager
async def all_but_the_gateway(profile):
    """Yields a client of the admin API."""
    settings, port = Settings(), free_port()
    url = f"http://127.0.0.1:{port}"

    async def is_up():
        return serving.done() or listening(port)

    with patch.dict(os.environ, TRIAGE_DESK_PORT=str(port), TRIAGE_DESK_HOLD_SECONDS="0"):
        async with (
            bootstrap.open_steps(profile, settings) as steps,
            open_runtime(settings, "test") as runtime,
            open_store(settings) as store,
        ):
            serving = asyncio.gather(
                run_stages(runtime, steps), bootstrap.serve("desk", profile, settings, runtime)
            )
            try:
                await until(is_up, 120)
                key = {"authorization": f"Bearer {await add_key(store, 'test', 'ops', 'admin')}"}
                async with httpx2.AsyncClient(base_url=url, headers=key, timeout=120) as api:
                    yield api
            finally:
                runtime.stopping.set()
                await serving


async def approve(api, ref):
    """Approves with every caution confirmed, and returns whether the desk accepted it."""
    ticket = (await api.get(f"/api/tickets/{ref}")).json()
    given = {"version": ticket["version"], "confirm": [c["code"] for c in ticket["cautions"]]}
    return (await api.post(f"/api/tickets/{ref}/approve", json=given)).is_success
