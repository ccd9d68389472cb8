"""One trace a ticket: each record carries its `traceparent` to the next hop."""

from collections.abc import Iterator
from contextlib import contextmanager

from opentelemetry import trace
from opentelemetry.context import Context
from opentelemetry.trace import Span, SpanKind, StatusCode
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from triage_shared.runtime.records import Record

# Baggage is not passed on: a publisher may put anything in it.
_PROPAGATOR = TraceContextTextMapPropagator()
_TRACER = trace.get_tracer("triage")


def start_traces(service: str) -> None:
    """Exports spans to the OTLP endpoint. The SDK flushes them when the process exits."""
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.resources import OTELResourceDetector, Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    named = Resource.create({"service.name": f"triage-{service}"})
    provider = TracerProvider(resource=named.merge(OTELResourceDetector().detect()))
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    trace.set_tracer_provider(provider)


def trace_headers() -> dict[str, str]:
    """Returns the headers that continue the current span."""
    headers: dict[str, str] = {}
    _PROPAGATOR.inject(headers)
    return headers


@contextmanager
def record_span(operation: str, record: Record) -> Iterator[Span]:
    """Yields a `process` or `send` span that continues the record's trace, or starts one."""
    with _TRACER.start_as_current_span(
        f"{operation} {record.topic}",
        context=_PROPAGATOR.extract(record.headers, Context()),
        kind=SpanKind.PRODUCER if operation == "send" else SpanKind.CONSUMER,
        record_exception=False,
        set_status_on_exception=False,
    ) as span:
        if span.is_recording():
            span.set_attributes(_attributes(operation, record))
        try:
            yield span
        except Exception as error:
            mark_failed(error)
            raise


def mark_failed(error: BaseException) -> None:
    """Puts the error's type on the current span, but not its message, which may quote a ticket."""
    span = trace.get_current_span()
    span.set_status(StatusCode.ERROR)
    span.set_attribute("error.type", type(error).__name__)


def _attributes(operation: str, record: Record) -> dict[str, str | int]:
    attributes: dict[str, str | int] = {
        "messaging.system": "kafka",
        "messaging.operation.name": operation,
        "messaging.operation.type": operation,
        "messaging.destination.name": record.topic,
        "messaging.message.body.size": len(record.value),
    }
    if record.offset >= 0:
        attributes["messaging.destination.partition.id"] = str(record.partition)
        attributes["messaging.kafka.offset"] = record.offset
    return attributes
