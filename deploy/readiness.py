"""Waits for the services that `make up` launched, and says what holds any of them up."""

import time
from collections.abc import Callable, Sequence

from deploy.services import Service
from triage_shared.telemetry.health import STARTING

_START_SECONDS = 600  # A first start trains the classifier and downloads models.


def wait_for_services(
    services: Sequence[Service], report: Callable[[str], object], patience: float = 60
) -> list[str]:
    """Returns the problems that remain `patience` seconds after every service has started.

    Such a problem is usually in an outside system, such as a refused mail login, so the services
    are left running. Raises `StartError` if one exits or never starts.
    """
    launched = started = time.monotonic()
    reported: set[str] = set()
    while True:
        problems, now = [], time.monotonic()
        for service in services:
            if not service.running():
                raise service.start_error("exited")
            if STARTING not in (found := service.problems()):
                problems += [f"{service.name}: {detail}" for detail in found.values()]
            elif now - launched > _START_SECONDS:
                raise service.start_error(f"did not start in {_START_SECONDS} s")
            else:
                started = now
        if started < now and (not problems or now - started > patience):
            return problems
        if now - started > patience / 6:  # By now, an ordinary start has no problems left.
            for problem in sorted(set(problems) - reported):
                report(f"Waiting for the {problem}")
            reported.update(problems)
        time.sleep(0.1)
