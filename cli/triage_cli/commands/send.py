"""`triage send`."""

from typing import Annotated

import typer

from triage_cli import options as o


def register(app: typer.Typer) -> None:
    app.command()(send)


def send(
    profile: o.ProfileOption,
    paths: o.PathsArgument = None,
    wait: Annotated[bool, typer.Option("--wait", help="Print their decisions, in order.")] = False,
    timeout: Annotated[float, typer.Option(min=0, help="Seconds to wait for the next one.")] = 120,
    as_json: o.JsonOption = False,
    detail: o.DetailOption = False,
    case: o.CaseOption = None,
    text: o.TextOption = None,
    pdf: o.PdfOption = None,
    sender: o.SenderOption = None,
    subject: o.SubjectOption = "",
) -> None:
    """Publish tickets to the pipeline on Kafka."""
    import json
    import sys

    from triage_cli.display import Display, open_display
    from triage_cli.operations.console import run
    from triage_cli.operations.sending import publish, publish_and_wait
    from triage_cli.profiles import open_profile
    from triage_cli.sources import tickets_from
    from triage_shared.kafka.connection import open_bus
    from triage_shared.settings import Settings

    inputs = tickets_from(open_profile(profile), paths, case, text, pdf, sender, subject)

    async def send_and_wait() -> int:
        async with open_bus(Settings()) as bus:
            with open_display(as_json, detail) as display:
                await publish_and_wait(bus, inputs, display, timeout)
        return display.problems

    async def send_only() -> int:
        display, sent = Display(as_json, detail, None), 0
        async with open_bus(Settings()) as bus:
            try:
                async for runs in publish(bus, inputs, display):
                    sent += len(runs)
                    for ticket_id, request_id in runs if as_json else ():
                        print(json.dumps({"ticket_id": ticket_id, "request_id": request_id}))
            finally:
                print(f"{sent:,} sent.", file=sys.stderr if as_json else sys.stdout)
        return display.problems

    raise typer.Exit(1 if run(send_and_wait() if wait else send_only()) else 0)
