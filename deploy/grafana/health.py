"""For whoever runs the pipeline: is it up, keeping up, and losing nothing?"""

from grafana_foundation_sdk.builders.dashboard import Dashboard

from deploy.grafana.panels import board, chart, number, per_minute, quantile, rate, total
from deploy.services import SERVICES

_END_TO_END = "triage_end_to_end_seconds"
_READY = "sum(max by (service) (triage_ready))"
_UNSENT = 'triage_gateway_deliveries_total{status!="sent"}'


def pipeline_health() -> Dashboard:
    dashboard = board("triage-health", "Triage: pipeline health", "now-1h")
    for panel in (
        number("Services not ready", "none", f"{len(SERVICES)} - ({_READY} or vector(0))", 1),
        number("Records waiting", "short", "sum(triage_consumer_lag)", 1000),
        number("Tickets a minute", "short", per_minute(f"{_END_TO_END}_count", "")),
        number("Inbound to decision, p95", "s", quantile(0.95, _END_TO_END), 60),
        number("Dead letters", "none", f"round({total('triage_dead_letters_total')})", 1),
        number("Replies failed or unknown", "none", f"round({total(_UNSENT)})", 1),
        chart(
            "Inbound to decision",
            "s",
            {f"p{at}": quantile(at / 100, _END_TO_END) for at in (50, 95, 99)},
        ),
        chart("Consumer lag", "short", {"{{group}}": "sum by (group) (triage_consumer_lag)"}),
        chart(
            "Work on one ticket, p95",
            "s",
            {"{{stage}}": quantile(0.95, "triage_stage_seconds", "stage")},
        ),
        chart(
            "Records handled a minute",
            "short",
            {"{{group}}": per_minute("triage_consumed_total", "group")},
        ),
        chart(
            "Mail in, a minute",
            "short",
            {"{{door}} {{result}}": per_minute("triage_gateway_received_total", "door, result")},
        ),
        chart(
            "Replies out, a minute",
            "short",
            {"{{status}}": per_minute("triage_gateway_deliveries_total", "status")},
        ),
        chart(
            "Tool calls a minute",
            "short",
            {"{{tool}} {{status}}": per_minute("triage_tool_calls_total", "tool, status")},
        ),
        chart(
            "Errors a minute",
            "short",
            {
                "{{stage}} {{kind}}": per_minute("triage_stage_errors_total", "stage, kind"),
                "dead letters": per_minute("triage_dead_letters_total", ""),
            },
        ),
        chart("Ready replicas", "none", {"{{service}}": "sum by (service) (triage_ready)"}),
        chart("Waiting to leave the desk", "short", {"records": "max(triage_desk_outbox_pending)"}),
        chart(
            "Memory of the largest replica",
            "bytes",
            {"{{service}}": 'max by (service) (process_resident_memory_bytes{service!=""})'},
        ),
        chart(
            "CPU, in cores",
            "short",
            {"{{service}}": rate('process_cpu_seconds_total{service!=""}', "service")},
        ),
    ):
        dashboard.with_panel(panel)
    return dashboard
