"""Runs the stage table in one process, with no server."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from triage_schemas import topics
from triage_schemas.base import Envelope
from triage_schemas.decision import Decision
from triage_schemas.inbound import Arrival
from triage_shared.runtime.stages import STAGES, OnError, Step, run_stage, stamped


async def decide(
    steps: Mapping[str, Step[Any]],
    arrivals: Sequence[Arrival],
    on_error: OnError = lambda *_: None,
) -> list[Decision]:
    """Returns one decision for each arrival, in order. A stage's error is named in the decision."""
    current: list[Envelope] = list(arrivals)
    # No stage reads a trail, so the trails are attached at the end.
    trails = [list(arrival.trail) for arrival in arrivals]
    waiting: defaultdict[str, list[int]] = defaultdict(list)
    waiting[topics.INBOUND] = list(range(len(current)))
    for stage in STAGES:
        if places := waiting.pop(stage.reads, None):
            batch = [current[place] for place in places]
            done = await run_stage(stage, steps[stage.name], batch, on_error)
            for place, ((topic, envelope), hop) in zip(places, done, strict=True):
                current[place] = envelope
                trails[place].append(hop)
                waiting[topic].append(place)
    return list(map(stamped, map(Decision.model_validate, current), trails))
