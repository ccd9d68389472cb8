"""Derives metrics and the log of decisions from what the stages put out."""

from typing import get_args

import structlog

from triage_schemas import topics
from triage_schemas.base import ReasonCode
from triage_schemas.decision import Decision
from triage_schemas.ticket import Ticket
from triage_shared.runtime.records import Record
from triage_shared.runtime.stages import Output, Stage
from triage_shared.telemetry import metrics
from triage_shared.telemetry.logs import ids_of

log = structlog.get_logger()


def start_series(stage: Stage) -> None:
    """Starts the stage's series at 0, as Prometheus sees no increase in one that starts at 1."""
    metrics.STAGE_SECONDS.labels(stage.name)
    for kind in ("exception", "crash"):
        metrics.STAGE_ERRORS.labels(stage.name, kind)
    if topics.HUMAN_QUEUE in stage.writes:
        for code in get_args(ReasonCode):
            metrics.REASONS.labels(code)


def observe(output: Output, record: Record, seconds_since_inbound: float) -> None:
    """Counts an output that Kafka has taken as this record."""
    envelope = output.envelope
    hop = envelope.trail[-1]
    metrics.STAGE_SECONDS.labels(hop.stage).observe(hop.ms / 1000)
    if output.topic == topics.EVIDENCE and isinstance(envelope, Ticket):
        for receipt in envelope.receipts:
            metrics.TOOL_CALLS.labels(receipt.tool, receipt.status).inc()
    if isinstance(envelope, Decision):
        _observe_decision(envelope, record, max(0, seconds_since_inbound))


def _observe_decision(decision: Decision, record: Record, seconds: float) -> None:
    labels = {
        "outcome": decision.outcome,
        "category": decision.category,
        "team": decision.team,
        "priority": decision.priority,
    }
    codes = list(dict.fromkeys(reason.code for reason in decision.reasons))
    metrics.DECISIONS.labels(**labels).inc()
    metrics.END_TO_END_SECONDS.labels(decision.outcome).observe(seconds)
    metrics.CONFIDENCE.observe(decision.confidence)
    for code in codes:
        metrics.REASONS.labels(code).inc()
    ids = ids_of(decision)
    if parent := record.headers.get("traceparent"):
        ids["trace_id"] = parent.split("-")[1]
    log.info("decided", **ids, **labels, reasons=codes, ms=round(seconds * 1000))
