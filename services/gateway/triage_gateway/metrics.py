"""The gateway's metrics. Each series exists from the start, so that its first increase shows."""

from typing import Literal, get_args

from prometheus_client import Counter

Result = Literal["accepted", "refused", "deferred"]

RECEIVED = Counter("triage_gateway_received", "Messages offered at a door.", ["door", "result"])
DELIVERIES = Counter("triage_gateway_deliveries", "Approved replies, by their end.", ["status"])
NOTES = Counter("triage_gateway_notes", "Private notes for a help desk, by their end.", ["status"])

for _status in ("sent", "failed", "unknown"):
    DELIVERIES.labels(_status)
for _status in ("written", "dropped"):
    NOTES.labels(_status)


def add_door(door: str) -> None:
    """Creates the counters for one way in: `smtp`, `imap`, `http` or a help desk's name."""
    for result in get_args(Result):
        RECEIVED.labels(door, result)


def count(door: str, result: Result) -> None:
    RECEIVED.labels(door, result).inc()
