"""Times the desk's pages with many tickets stored, and measures Redis's memory for each ticket.

python -m benchmarks.desk [--tickets N] [--requests N]
"""

import argparse
import asyncio
import json
import multiprocessing
import random
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

import httpx2

from deploy.local_redis import LocalRedis
from deploy.processes import free_port
from deploy.servers import open_servers
from deploy.services import Fleet
from triage_cli.bootstrap import open_desk, open_steps
from triage_cli.profiles import open_profile
from triage_desk import storage
from triage_desk.access import users
from triage_desk.access.keys import add_key
from triage_desk.access.sessions import Sessions
from triage_desk.desk import DeskContext
from triage_desk.errors import RefusedError
from triage_desk.intake.decisions import take_decision
from triage_desk.review import approvals, cases, cautions, payments
from triage_desk.review.actor import ADMIN, Actor
from triage_desk.storage.journal.change_log import ChangeLog, Command
from triage_desk.tickets.unit_of_work import UnitOfWork, update_ticket
from triage_desk.tickets.views import VIEWS
from triage_desk.web.context import COOKIE
from triage_desk.workers import archiver
from triage_schemas import topics
from triage_schemas.blobs import reference_of
from triage_schemas.decision import Decision
from triage_schemas.reply import Action
from triage_shared.profile import Profile
from triage_shared.runtime.arrivals import accept
from triage_shared.runtime.in_process import decide
from triage_shared.runtime.records import Record
from triage_shared.runtime.settings import Settings

_OTHER_PAGES = (
    *("signals", "accounts", "scorecard", "replies", "reviewers"),
    *("try", "announcements", "password", "login"),
)
_ENDED = 2000  # The first tickets are answered and ended, and the rest stay open.
_WAVES = 4
_TIMED = 500  # The last tickets are stored by one process, as one desk would store them.


async def real_decisions(profile: Profile) -> list[Decision]:
    lines = (profile.folder / "cases.jsonl").read_text().splitlines()
    tickets = [json.dumps(json.loads(line)["ticket"]).encode() for line in lines]
    async with open_steps(profile, Settings(keep_blobs=False)) as steps:
        return await decide(steps, [accept(Record(topics.INBOUND, value)) for value in tickets])


def on_own_order(action: Action, n: int) -> Action:
    budget = action.budget and action.budget.model_copy(update={"key": f"{action.type}:O-{n}"})
    return action.model_copy(update={"target": f"O-{n}", "budget": budget})


def varied(decisions: list[Decision], count: int, numbers: range) -> Iterator[Decision]:
    """Yields a ticket for each number. A customer has two, and no two share an order."""
    start = datetime.now(UTC) - timedelta(seconds=20 * count)
    for n in numbers:
        model = decisions[n % len(decisions)]
        yield model.model_copy(
            update={
                "ticket_id": f"T-{n}",
                "request_id": f"R-{n}",
                "sender": f"customer{n // 2}@example.test",
                "account": model.account and f"C-{n // 2}",
                "received_at": start + timedelta(seconds=20 * n),
                "actions": tuple(on_own_order(action, n) for action in model.actions),
                "original": reference_of(str(n).encode()),
                "thread": model.thread.model_copy(update={"message_id": f"<{n}@example.test>"}),
            }
        )


async def fill(
    desk: DeskContext, decisions: Iterator[Decision], *, alone: bool = False
) -> list[str]:
    async def take() -> list[str]:
        return [await take_decision(desk, decision, alone=alone) for decision in decisions]

    return [ref for refs in await asyncio.gather(*(take() for _ in range(32))) for ref in refs]


class Unjournaled(ChangeLog):
    """Commits without journaling, so that the bulk of the tickets need not pass through Kafka."""

    async def commit(
        self,
        commands: Sequence[Command],
        expected: Mapping[str, bytes | None] | None = None,
        transient: Sequence[Command] = (),
    ) -> bool:
        return await super().commit((), expected, [*commands, *transient])


def fill_apart(settings: Settings, models: list[Decision], count: int, part: range) -> list[str]:
    """Stores tickets quickly, without the journal or the search for a thread that they join."""

    async def run() -> list[str]:
        async with open_desk(open_profile("store"), settings) as desk:
            desk.store.changes = Unjournaled(desk.store.redis, desk.store.prefix)
            return await fill(desk, varied(models, count, part), alone=True)

    return asyncio.run(run())


def fill_on_two_cores(
    settings: Settings, models: list[Decision], count: int, numbers: range
) -> list[str]:
    halves = numbers[: len(numbers) // 2], numbers[len(numbers) // 2 :]
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        first, second = pool.map(partial(fill_apart, settings, models, count), halves)
    return first + second


async def answer_and_resolve(uow: UnitOfWork) -> None:
    """Takes the steps of a reviewer and of the timers, without waiting or looking anything up."""
    ticket = uow.ticket
    found = await cautions.cautions_of(uow.desk, uow.change, ticket, await uow.decision(), "bench")
    admin = Actor("bench", frozenset([ADMIN]))
    await approvals.approve(uow, admin, "answered", [caution.code for caution in found])
    assert ticket.approval and ticket.reply
    approvals.release(uow, ticket.approval, ticket.reply)
    for commitment in ticket.commitments:
        await payments.advance(uow, commitment, "issued", f"RF-{commitment.id}")
    cases.resolve(uow, "check")
    uow.log("Resolved", "The customer has what they asked for.")


async def close(uow: UnitOfWork) -> None:
    if not uow.ticket.ended:
        cases.close(uow, "It needs no reply.")


async def end(desk: DeskContext, refs: list[str]) -> int:
    """Ends the tickets as of a minute ago, and returns how many got a reply."""
    waiting = iter(refs)

    async def work() -> int:
        answered = 0
        for ref in waiting:
            try:
                await update_ticket(desk, ref, answer_and_resolve, "bench")
                answered += 1
            except RefusedError:
                await update_ticket(desk, ref, close, "bench")
        return answered

    desk.store.clock = lambda: time.time() - archiver.DELAY_SECONDS
    answered = sum(await asyncio.gather(*(work() for _ in range(32))))
    desk.store.clock = time.time
    return answered


async def settle(desk: DeskContext) -> None:
    """Waits until the running desk has archived, published and journaled all that was stored."""
    store = desk.store
    while (
        await storage.queues.archiving_due(store, float("inf"), 1)
        or await storage.outbox.pending(store)
        or await store.changes.queued()
        or not (await store.changes.state()).copied_at
    ):
        await asyncio.sleep(1)


async def used_memory(desk: DeskContext) -> int:
    """Leaves out the buffers of clients and of the log, and the commit markers, which expire."""
    redis = desk.store.redis
    markers = [key async for key in redis.scan_iter(f"{desk.store.prefix}commit:*", 10_000)]
    for first in range(0, len(markers), 10_000):
        await redis.delete(*markers[first : first + 10_000])
    await asyncio.sleep(1)  # Redis shrinks its tables in the background.
    memory = await redis.info("memory")
    return int(memory["used_memory"] - memory["mem_clients_normal"] - memory["mem_aof_buffer"])


async def size_of_keys(desk: DeskContext) -> int:
    """Sums every key of the desk, so it includes the indexes, the ledger and the report."""
    size = 0
    async for keys in desk.store.changes.pages_of_keys():
        async with desk.store.redis.pipeline(transaction=False) as pipeline:
            for key in keys:
                pipeline.memory_usage(key, samples=0)
            size += sum(filter(None, await pipeline.execute()))
    return size


def pages_to_time(ended: list[str], still_open: list[str]) -> dict[str, Callable[[], str]]:
    chance, customers = random.Random(1), (len(ended) + len(still_open)) // 2
    year = f"from={datetime.now(UTC).date() - timedelta(364)}"
    fixed = {
        "queue": "/",
        "queue, live update": "/?part=1",
        **{f"queue, {view}": f"/?view={view}" for view in VIEWS if view != "review"},
        "search, a common word": "/?q=order",
        "search, two words": "/?q=kettle+refund",
        "search of all, two words": "/?view=all&q=kettle+refund",
        "search of all, no match": "/?view=all&q=order+zebra",
        "search of ended tickets": "/?view=done&q=order",
        "next ticket": "/next",
        "report, a month": "/report",
        "report, a year": f"/report?{year}",
        "report, a year as CSV": f"/report.csv?{year}",
        "accounts, a search": "/accounts?account=C-1",
        **{name: f"/{name}" for name in _OTHER_PAGES},
        "API, the queue": "/api/tickets",
    }
    return {name: partial(str, path) for name, path in fixed.items()} | {
        "queue, one team, any page": lambda: f"/?team=support&start={chance.randrange(customers)}",
        "search, an address": lambda: (
            f"/?view=all&q=customer{chance.randrange(customers)}@example.test"
        ),
        "ticket": lambda: f"/tickets/{chance.choice(still_open)}",
        "ticket, editing": lambda: f"/tickets/{chance.choice(still_open)}?do=edit",
        "ticket, live update": lambda: f"/tickets/{chance.choice(still_open)}/version",
        "ticket, archived": lambda: f"/tickets/{chance.choice(ended)}",
        "API, a ticket": lambda: f"/api/tickets/{chance.choice(still_open)}",
    }


async def time_pages(
    client: httpx2.AsyncClient, pages: dict[str, Callable[[], str]], requests: int
) -> None:
    for name, path in pages.items():
        times = []
        for _ in range(requests):
            started = time.perf_counter()
            (await client.get(path())).raise_for_status()
            times.append((time.perf_counter() - started) * 1000)
        show(name, times)


async def logged_in(desk: DeskContext, port: str) -> httpx2.AsyncClient:
    """Returns a client with an admin's session, and a key for the API."""
    await users.add_user(desk.store, "benchmark", "bench", [ADMIN])
    user = await users.choose_password(desk.store, "bench", random.randbytes(16).hex())
    return httpx2.AsyncClient(
        base_url=f"http://127.0.0.1:{port}",
        cookies={COOKIE: await Sessions(desk.store).start(user)},
        headers={"Authorization": f"Bearer {await add_key(desk.store, 'benchmark', 'b', 'admin')}"},
        trust_env=False,
        follow_redirects=True,
    )


def show(name: str, times: list[float]) -> None:
    cuts = statistics.quantiles(times, n=100)
    print(f"{name:28} p50 {cuts[49]:6.1f} ms   p95 {cuts[94]:6.1f} ms")


async def time_approvals(
    desk: DeskContext, client: httpx2.AsyncClient, decisions: list[Decision], requests: int
) -> None:
    """Times approvals. Each reads its order again from the demo server, and is then undone."""
    refund = next(d for d in decisions if d.outcome == "drafted" and d.actions and d.sender_auth)
    ref = await take_decision(desk, refund)
    times, lookups = [], []
    for _ in range(requests):
        seen = {"version": (await storage.tickets.read(desk.store, ref)).version}
        started = time.perf_counter()
        (await client.post(f"/api/tickets/{ref}/approve", json=seen)).raise_for_status()
        times.append((time.perf_counter() - started) * 1000)
        (await client.post(f"/api/tickets/{ref}/undo", json=seen)).raise_for_status()
        started = time.perf_counter()
        await desk.records.read(refund)
        lookups.append((time.perf_counter() - started) * 1000)
    show("approval", times)
    show("its lookups alone", lookups)


async def measure_ended(desk: DeskContext, decisions: list[Decision], count: int) -> list[str]:
    """Ends tickets in waves, which the running desk archives. Returns their references."""
    numbers, refs, answered, baseline = range(min(_ENDED, count * 2 // 3)), list[str](), 0, 0
    wave = len(numbers) // _WAVES
    for first in numbers[: wave * _WAVES : wave]:
        taken = await fill(desk, varied(decisions, count, numbers[first : first + wave]))
        answered += await end(desk, taken)
        refs += taken
        await settle(desk)
        baseline = baseline or await used_memory(desk)  # The first wave pays Redis's fixed costs.
    growth = (await used_memory(desk) - baseline) / (len(refs) - wave)
    print(
        f"{len(refs):,} ended tickets, {answered:,} with a reply: "
        f"{await size_of_keys(desk) / len(refs) / 1000:.2f} kB of keys for each, "
        f"and Redis grows by {growth / 1000:.2f} kB with each"
    )
    return refs


async def measure_open(
    desk: DeskContext, settings: Settings, decisions: list[Decision], numbers: range
) -> list[str]:
    before, started, count = await used_memory(desk), time.perf_counter(), numbers.stop
    refs = await asyncio.to_thread(fill_on_two_cores, settings, decisions, count, numbers[:-_TIMED])
    last, last_started = numbers[-_TIMED:], time.perf_counter()
    refs += await fill(desk, varied(decisions, count, last))
    now = time.perf_counter()
    await settle(desk)
    print(
        f"{len(refs):,} open tickets stored in {now - started:.0f} s, the last {len(last):,} at "
        f"{len(last) / (now - last_started):,.0f} a second: "
        f"Redis grows by {(await used_memory(desk) - before) / len(refs) / 1000:.1f} kB with each"
    )
    return refs


async def measure(count: int, requests: int, folder: Path, env: dict[str, str]) -> None:
    profile = open_profile("store")
    decisions = await real_decisions(profile)
    settings = Settings(
        redis_url=env["TRIAGE_REDIS_URL"],
        topic_prefix=env["TRIAGE_TOPIC_PREFIX"],
        data_dir=Path(env["TRIAGE_DATA_DIR"]),
    )
    async with open_desk(profile, settings) as desk:
        with Fleet(folder, env) as fleet:
            fleet.start("desk")
            ended = await measure_ended(desk, decisions, count)
            refs = await measure_open(desk, settings, decisions, range(len(ended), count))
            async with await logged_in(desk, env["TRIAGE_DESK_PORT"]) as client:
                await time_pages(client, pages_to_time(ended, refs), requests)
                await time_approvals(desk, client, decisions, requests)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tickets", type=int, default=100_000)
    parser.add_argument("--requests", type=int, default=100, help="how often each page is timed")
    options = parser.parse_args()
    if min(options.tickets, options.requests) < 10:
        parser.error("--tickets and --requests must each be at least 10")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with open_servers(folder) as servers, LocalRedis(folder / "measured") as redis:
            env = servers.environment(folder / "data")
            env |= {"TRIAGE_REDIS_URL": redis.url, "TRIAGE_DESK_PORT": str(free_port())}
            asyncio.run(measure(options.tickets, options.requests, folder, env))


if __name__ == "__main__":
    main()
