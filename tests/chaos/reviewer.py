"""Approves each refund through the desk's API, and tries again when it gets no answer."""

import asyncio
from contextlib import asynccontextmanager, suppress

import httpx2

from triage_cli.bootstrap import open_store
from triage_desk.access.keys import add_key
from triage_desk.hashing import hashed
from triage_shared.runtime.arrivals import accept


class Reviewer:
    def __init__(self, client, load):
        self._client = client
        self._requests, self._expired = load.refunds, load.expired
        self._all_arrived = False
        self.approved = {}  # This maps ticket ids to the desk's references.

    async def work(self):
        while True:
            arrival = accept(await self._requests.get())
            ref = hashed(arrival.ticket_id, arrival.request_id)[:12].upper()
            while arrival.ticket_id not in self._expired:
                with suppress(httpx2.TransportError):
                    if await self._review(arrival.ticket_id, ref):
                        break
                await asyncio.sleep(0.3)
            self._requests.task_done()

    async def _review(self, ticket_id, ref):
        """Returns False if the ticket must be tried again."""
        answer = await self._client.get(f"/api/tickets/{ref}")
        if answer.status_code != 200:
            return answer.status_code == 404 and self._all_arrived
        ticket = answer.json()
        if not ticket["commitments"]:
            if not (ticket["reply"] and ticket["reply"]["actions"]):
                return True
            # Each order is asked for twice. Only the ledger may stop the second refund.
            version = {"version": ticket["version"], "confirm": ["newer_mail"]}
            answer = await self._client.post(f"/api/tickets/{ref}/approve", json=version)
            if answer.status_code != 200:
                return answer.status_code < 500  # A 4xx means that it was already refunded.
        self.approved[ticket_id] = ref
        return True

    async def finish(self):
        self._all_arrived = True
        await asyncio.wait_for(self._requests.join(), 300)


@asynccontextmanager
async def reviewing(stack, load):
    async with open_store(stack.settings) as store:
        key = await add_key(store, "chaos", "chaos", "admin")
    address = f"http://127.0.0.1:{stack.fleet.env['TRIAGE_DESK_PORT']}"
    headers = {"Authorization": f"Bearer {key}"}
    async with (
        httpx2.AsyncClient(base_url=address, headers=headers, trust_env=False) as client,
        asyncio.TaskGroup() as tasks,
    ):
        reviewer = Reviewer(client, load)
        workers = [tasks.create_task(reviewer.work()) for _ in range(4)]
        yield reviewer
        for worker in workers:
            worker.cancel()
