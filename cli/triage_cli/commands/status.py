"""`triage status`."""

from typing import Annotated

import typer

from triage_cli.options import JsonOption


def register(app: typer.Typer) -> None:
    app.command()(status)


def status(
    services: Annotated[str, typer.Option(help="Only these, with commas between.")] = "",
    wait: Annotated[float, typer.Option(min=0, help="Seconds to wait for all to be ready.")] = 0,
    as_json: JsonOption = False,
) -> None:
    """Show each service, its lag and what is wrong. Exits with 1 unless all are ready."""
    import json
    from dataclasses import asdict

    from triage_cli.operations.console import print_table
    from triage_cli.operations.kafka import with_bus
    from triage_cli.operations.status import statuses
    from triage_shared.kafka.layout import SERVICES, check_services

    names = services.replace(",", " ").split() or SERVICES
    check_services(names)
    found = with_bus(lambda bus: statuses(bus, names, wait), patient=wait > 0)
    if as_json:
        for each in found:
            print(json.dumps(asdict(each)))
    else:
        rows = [(s.service, s.replicas, s.lag, "; ".join(s.problems) or "ready") for s in found]
        print_table(("Service", "Replicas", "Lag", "State"), rows)
    raise typer.Exit(0 if all(each.ready for each in found) else 1)
