"""A service is live while its loops make progress, and ready if it also has no problem."""

import asyncio
import faulthandler
import math
import sys
import time

import structlog

log = structlog.get_logger()

STARTING = "service"  # This part is not ready until the service first consumes.
_FREEZE_SECONDS = 3


class Health:
    """The service writes its health here, and the endpoint's thread reads it."""

    def __init__(self, stall_seconds: float) -> None:
        self._stall_seconds = stall_seconds
        self._beats: dict[str, float] = {}
        self._problems: dict[str, str] = {}
        self._working = asyncio.Event()
        self._ticked = math.inf
        self._resumed = -math.inf

    def beat(self, loop: str) -> None:
        """Records that a loop is alive. From now on, it must keep calling this."""
        self._beats[loop] = time.monotonic()
        self._working.set()

    def problem(self, part: str, detail: str) -> None:
        if self._problems.get(part) != detail:
            log.info("not_ready", part=part, detail=detail)
        self._problems[part] = detail

    def clear(self, part: str) -> None:
        if self._problems.pop(part, None) and not self._problems:
            log.info("ready")

    def stalled(self) -> dict[str, str]:
        """Returns the loops that have made no progress for over half of the stall limit."""
        now = time.monotonic()
        return {
            loop: f"no progress for {now - at:.0f} s"
            for loop, at in self._beats.copy().items()
            if now - at > self._stall_seconds / 2
        }

    def problems(self) -> dict[str, str]:
        return self._problems | self.stalled()

    def frozen_since(self, moment: float) -> bool:
        """Returns whether the whole process has been suspended since this monotonic time."""
        return self._resumed > moment or time.monotonic() - self._ticked > _FREEZE_SECONDS

    async def watch(self) -> None:
        """Ends the process when a loop stalls, so that its partitions move on.

        faulthandler's timer needs no interpreter lock, so it also ends a runaway C call.
        """
        # Until its first beat the service is starting, and may be training a model.
        await self._working.wait()
        while True:
            if not self.stalled():
                exit_after(self._stall_seconds / 2)
            self._ticked = time.monotonic()
            await asyncio.sleep(1)
            if time.monotonic() - self._ticked > _FREEZE_SECONDS:
                self._resumed = time.monotonic()


def exit_after(seconds: float) -> None:
    """Prints each thread's frames and exits with status 1 after `seconds`, unless called again."""
    faulthandler.dump_traceback_later(seconds, exit=True, file=sys.stderr)
