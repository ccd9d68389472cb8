"""A further process for a long `triage run`, so that every core has an interpreter of its own."""

import asyncio
import gc
import pickle
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from triage_cli import bootstrap
from triage_schemas.decision import Decision
from triage_schemas.inbound import Arrival
from triage_shared.errors import UserError
from triage_shared.profile import Profile, load_profile
from triage_shared.runtime.in_process import decide


class RunWorker:
    """Runs all the stages on one batch at a time. It loads the profile from its folder."""

    def __init__(self, profile: Profile) -> None:
        self._version, self._turn = profile.version, asyncio.Lock()
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(profile.folder)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,  # Ctrl-C goes to the parent alone, which then stops this.
        )
        self._greeting = asyncio.create_task(asyncio.to_thread(self._exchange, None))

    @property
    def ready(self) -> bool:
        """Returns whether the worker has started with this run's version of the profile."""
        return self._greeting.done() and self._greeting.result() == self._version

    async def decide(self, arrivals: Sequence[Arrival]) -> list[Decision]:
        async with self._turn:
            lines = await asyncio.to_thread(self._exchange, arrivals)
        if lines is None:
            first = arrivals[0].ticket_id
            raise UserError(f"a worker process ended; ticket {first} and later have no decision")
        return list(map(Decision.model_validate_json, lines))

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()

    def _exchange(self, arrivals: Sequence[Arrival] | None) -> Any:
        """Sends any batch and returns the next answer, or None if the process has ended."""
        assert self._process.stdin and self._process.stdout
        with suppress(EOFError, OSError, pickle.UnpicklingError):
            if arrivals:
                pickle.dump(arrivals, self._process.stdin)
                self._process.stdin.flush()
            return pickle.load(self._process.stdout)
        return None


async def _serve(folder: Path) -> None:
    answers, sys.stdout = sys.stdout.buffer, sys.stderr  # A stray print must not reach the pipe.

    def answer(value: object) -> None:
        pickle.dump(value, answers)
        answers.flush()

    profile = load_profile(folder)
    async with bootstrap.open_steps(profile, bootstrap.settings(keep_blobs=False)) as steps:
        with suppress(EOFError, BrokenPipeError):  # The parent has ended.
            answer(profile.version)
            while True:
                arrivals = await asyncio.to_thread(pickle.load, sys.stdin.buffer)
                answer([decision.model_dump_json() for decision in await decide(steps, arrivals)])


if __name__ == "__main__":
    gc.set_threshold(20_000)
    asyncio.run(_serve(Path(sys.argv[1])))
