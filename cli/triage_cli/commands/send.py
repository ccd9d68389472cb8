"""`triage send`."""

from typing import Annotated

import typer

from triage_cli import options as o


def register(app: typer.Typer) -> None:
    app.command()(send)


def send(
    paths: o.PathsArgument = None,
    profile: Annotated[
        str | None,
        typer.Option(
            "--profile", "-p", envvar="TRIAGE_PROFILE", metavar="NAME|DIR", help="For --case."
        ),
    ] = None,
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
    from triage_cli.display import open_display
    from triage_cli.operations.kafka import with_bus
    from triage_cli.operations.sending import publish_and_wait, publish_only
    from triage_cli.profiles import open_profile
    from triage_cli.sources import tickets_from

    business = open_profile(profile) if profile and case else None
    inputs = tickets_from(business, paths, case, text, pdf, sender, subject)
    if wait:
        with open_display(as_json, detail) as display:
            with_bus(lambda bus: publish_and_wait(bus, inputs, display, timeout))
        problems = display.problems
    else:
        problems = with_bus(lambda bus: publish_only(bus, inputs, as_json))
    raise typer.Exit(1 if problems else 0)
