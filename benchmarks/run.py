"""`triage run` beside the LangGraph baseline, on the same tickets. Start-up is subtracted."""

import argparse
import asyncio
import random
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

from matplotlib.figure import Figure
from onnxruntime import InferenceSession

from benchmarks._measure import best_of, cost_of, write_lines
from benchmarks.tickets import tickets
from deploy.services import TRIAGE
from triage_cli.inputs import read_inputs
from triage_cli.profiles import CORPUS, open_profile
from triage_cli.running import LONG_RUN, decisions_of
from triage_shared.profile.examples import write_examples

_BASELINE = Path(__file__).parent / "baseline" / "langgraph_baseline.py"
_UV = Path(sys.executable).with_name("uv")


def _ours(path: Path, profile: object = "store") -> list[object]:
    return [*TRIAGE, "run", path, "--profile", profile, "--json"]


def _new_profile(folder: Path) -> Path:
    """Runs `init` on 260 of the store's examples and its policies, and returns the new folder."""
    examples = random.Random(0).sample(open_profile("store").examples, 260)
    write_examples(folder / "past.csv", [{"text": x.text, "label": x.label} for x in examples])
    sources = ["--examples", folder / "past.csv", "--docs", CORPUS / "store" / "policies"]
    cost_of([*TRIAGE, "profile", "init", folder / "new", *sources])
    return folder / "new"


def _baseline(path: Path) -> list[object]:
    return [_UV, "run", "--quiet", "--script", _BASELINE, path, CORPUS / "store" / "records.json"]


async def _encoder_share(path: Path) -> float:
    """Returns the encoder's share of the CPU in a run short enough to need no worker process."""
    spent: list[float] = []
    run = InferenceSession.run

    def timed(*arguments: Any) -> Any:
        started = time.thread_time()
        result = run(*arguments)
        spent.append(time.thread_time() - started)
        return result

    outcomes: Counter[str] = Counter()
    before = 0.0
    with patch.object(InferenceSession, "run", timed):
        async for decision in decisions_of(open_profile("store"), read_inputs([path]), print):
            if not outcomes:  # The first decision ends the start-up.
                spent.clear()
                before = time.process_time()
            outcomes[decision.outcome] += 1
    print(f"Outcomes: {dict(outcomes)}")
    return sum(spent) / (time.process_time() - before)


def _plot(path: Path, baseline: float, encoder: float, rest: float) -> None:
    figure = Figure(figsize=(7, 2), layout="constrained")
    axes = figure.subplots()
    axes.barh(["Triage", "Baseline"], [rest, baseline], label="All but the encoders")
    axes.barh(["Triage"], [encoder], left=[rest], label="Neural encoders")
    axes.set(xlabel="CPU milliseconds a ticket")
    axes.legend()
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tickets", type=int, default=5000)
    parser.add_argument("--long", type=int, default=0, help="also show memory on this many")
    parser.add_argument("--plot", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        one = write_lines(Path(folder, "one.jsonl"), tickets(1, seed=5))
        few = write_lines(Path(folder, "few.jsonl"), tickets(20))
        many = write_lines(Path(folder, "many.jsonl"), tickets(options.tickets + 20))
        rates, cpu = {}, {}
        commands: dict[str, Callable[[Path], list[object]]] = {
            "Baseline": _baseline,
            "Triage": _ours,
            "Triage on a new profile": partial(_ours, profile=_new_profile(Path(folder))),
        }
        for name, command in commands.items():
            start, whole = best_of(3, command(few)), cost_of(command(many))
            rates[name] = options.tickets / (whole.seconds - start.seconds)
            cpu[name] = (whole.cpu - start.cpu) / options.tickets * 1000
            print(
                f"{name}: {rates[name]:.0f} tickets a second, {cpu[name]:.2f} ms of CPU each, "
                f"{whole.megabytes:.0f} MB, {rates[name] / rates['Baseline']:.2f} x the baseline"
            )
        short = write_lines(Path(folder, "short.jsonl"), tickets(LONG_RUN))
        encoder = asyncio.run(_encoder_share(short)) * cpu["Triage"]
        rest = cpu["Triage"] - encoder
        print(
            f"CPU without the encoder: {rest:.2f} ms, {rest / cpu['Baseline']:.2f} x the baseline"
        )
        print(f"One ticket, from start to exit: {best_of(5, _ours(one)).seconds:.2f} s")
        print(f"triage --help: {best_of(5, [*TRIAGE, '--help']).seconds:.2f} s")
        if options.plot:
            _plot(options.plot, cpu["Baseline"], encoder, rest)
        if options.long:
            long = cost_of(_ours(write_lines(Path(folder, "long.jsonl"), tickets(options.long))))
            print(f"{options.long:,} tickets: {long.megabytes:.0f} MB, {long.seconds:.0f} s")


if __name__ == "__main__":
    main()
