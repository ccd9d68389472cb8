"""Measures `eval`, `train`, each MCP transport and a very large profile, each at two sizes."""

import asyncio
import json
import random
import shutil
import tempfile
import time
from contextlib import aclosing
from dataclasses import replace
from pathlib import Path

from benchmarks._measure import best_of, cost_of, write_lines
from benchmarks.tickets import tickets
from deploy.processes import Process, free_port
from deploy.services import TRIAGE
from triage_cli.profiles import CORPUS, open_profile
from triage_shared.profile.examples import write_examples
from triage_shared.profile.model import Server
from triage_tools.caller import Caller
from triage_tools.settings import ToolSettings

_TOKEN = "a-token-for-benchmarks"


def _evaluate(folder: Path) -> None:
    for count in (70, 700):
        cases = ({"ticket": ticket, "expected": {}} for ticket in tickets(count))
        path = write_lines(folder / "cases.jsonl", cases)
        cost = best_of(2, [*TRIAGE, "eval", path, "-p", "store"], {"TRIAGE_DATA_DIR": str(folder)})
        print(f"eval, {count} cases: {cost.seconds:.1f} s")


def _train(folder: Path) -> None:
    rows = [
        {"text": example.text, "label": f"{name}-{example.label}"}
        for name in ("store", "saas", "property")
        for example in open_profile(name).examples
    ]
    for count in (1000, 10_000):
        write_examples(folder / "past.csv", random.Random(time.time()).sample(rows, count))
        profile = folder / f"past-{count}"
        cost_of([*TRIAGE, "profile", "init", profile, "--examples", folder / "past.csv"])
        cost = cost_of(
            [*TRIAGE, "train", "-p", profile, "--no-corrections", "--plot", folder / "p.png"]
        )
        print(f"train, {count:,} examples: {cost.seconds:.0f} s, {cost.megabytes:.0f} MB")


async def _transport(name: str, server: Server) -> None:
    store = open_profile("store")
    for batch_tool in (None, "lookup_many"):
        how = "batched" if batch_tool else "one a call"
        update = {"server": server.model_copy(update={"batch_tool": batch_tool})}
        profile = replace(store, config=store.config.model_copy(update=update))
        async with aclosing(
            Caller(profile, ToolSettings(mcp_token=_TOKEN, mcp_timeout=60))
        ) as caller:
            for count in (1, 100, 1000):
                started = time.perf_counter()
                calls = ({"order_id": f"LF-{204506 + n}"} for n in range(count))
                await asyncio.gather(*(caller.call("lookup_order", call) for call in calls))
                each = (time.perf_counter() - started) / count * 1000
                if count > 1:  # The first call only opens the session.
                    print(f"MCP {name}, {count} {how}: {each:.2f} ms each")


def _transports(folder: Path) -> None:
    demo, port = (*TRIAGE, "mcp", "-p", "store"), free_port()
    asyncio.run(_transport("in memory", Server()))
    asyncio.run(_transport("over stdio", Server(command=demo)))
    with Process(
        folder / "mcp", [*demo, "--http", "--port", str(port)], {"TRIAGE_MCP_TOKEN": _TOKEN}, [port]
    ):
        asyncio.run(_transport("over HTTP", Server(url=f"http://127.0.0.1:{port}/mcp")))


def _large_profile(folder: Path) -> None:
    large = shutil.copytree(CORPUS / "store", folder / "large")
    lines = (
        f"- BIG-{n}. Spare part {n} weighs {n % 97} grams and fits model {n % 31}."
        for n in range(5000)
    )
    (large / "policies" / "parts.md").write_text("\n".join(lines))
    records = json.loads((large / "records.json").read_text())
    records["orders"] += [records["orders"][0] | {"id": f"LF-{n}"} for n in range(500_000, 600_000)]
    (large / "records.json").write_text(json.dumps(records))
    few, many = (write_lines(folder / f"{n}.jsonl", tickets(n)) for n in (20, 1020))
    for name, profile in (("store", "store"), ("5,000 policy lines, 100,000 records", large)):
        start = best_of(2, [*TRIAGE, "run", few, "-p", profile, "--json"])
        whole = cost_of([*TRIAGE, "run", many, "-p", profile, "--json"])
        rate = 1000 / (whole.seconds - start.seconds)
        print(
            f"{name}: {start.seconds:.1f} s to start, {rate:.0f} a second, {whole.megabytes:.0f} MB"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for measure in (_evaluate, _transports, _large_profile, _train):
            measure(Path(scratch))
