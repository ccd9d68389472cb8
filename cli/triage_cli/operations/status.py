"""Each service's replicas and lag, from Kafka, and its problems, from the replicas themselves."""

import asyncio
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from triage_cli import bootstrap
from triage_shared.kafka.bus import Bus
from triage_shared.kafka.gaps import open_gaps
from triage_shared.kafka.groups import GroupState, watch_groups
from triage_shared.telemetry.probe import problems_at
from triage_shared.telemetry.targets import announced


@dataclass(frozen=True)
class ServiceStatus:
    service: str
    ready: bool
    replicas: int
    lag: int
    lag_by_group: dict[str, int]
    problems: list[str]


async def statuses(bus: Bus, services: Sequence[str], wait: float) -> list[ServiceStatus]:
    """Returns when all are ready, or after `wait` seconds."""
    give_up = time.monotonic() + wait
    async with watch_groups(bus) as groups:
        while True:
            states = await groups.states()
            targets = announced(bootstrap.settings())
            found = await asyncio.gather(*(_status(name, states, targets) for name in services))
            if all(status.ready for status in found) or time.monotonic() >= give_up:
                break
            await asyncio.sleep(0.5)
        # A stopped group has not reached its gap yet, and so has not reported it.
        missed = Counter({s.group.name: await groups.expired(s.group) for s in states})
    for gap in await open_gaps(bus):
        missed[gap.group] += gap.records
    return [_with_gaps(status, missed) for status in found]


def _with_gaps(status: ServiceStatus, missed: Counter[str]) -> ServiceStatus:
    if not (records := sum(missed[group] for group in status.lag_by_group)):
        return status
    gap = f"a gap: up to {records:,} records expired before it read them; see `triage gaps`"
    return replace(status, ready=False, problems=[*status.problems, gap])


def _ask(service: str, address: str) -> list[str] | None:
    """Returns a replica's problems, or None if it does not answer."""
    found = problems_at(service, address, timeout=3)
    return None if found is None else [f"{part}: {detail}" for part, detail in found.items()]


async def _status(
    service: str, groups: Iterable[GroupState], targets: Iterable[tuple[str, str]]
) -> ServiceStatus:
    states = [state for state in groups if state.group.service == service]
    answers = await asyncio.gather(
        *(asyncio.to_thread(_ask, name, address) for name, address in targets if name == service)
    )
    replicas = min(state.members for state in states)
    problems = list(dict.fromkeys(problem for said in answers for problem in said or ()))
    if not problems:
        if not replicas:
            problems = [f"not running: start it with `triage serve {service}`"]
        elif not all(state.stable for state in states):
            problems = ["its replicas are sharing out the partitions"]
        elif answers and answers.count(None) == len(answers) >= replicas:
            problems = ["it does not answer, though Kafka has not yet given up on it"]
    lags = {state.group.name: state.lag for state in states}
    return ServiceStatus(service, not problems, replicas, sum(lags.values()), lags, problems)
