"""`triage profile`."""

from pathlib import Path
from typing import Annotated

import typer

group = typer.Typer(help="Start or check a business's profile.", no_args_is_help=True)


def register(app: typer.Typer) -> None:
    app.add_typer(group, name="profile")


@group.command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    examples: Annotated[
        Path | None,
        typer.Option(metavar="FILE.csv", help="Past tickets, with the columns text and label."),
    ] = None,
    like: Annotated[
        str | None, typer.Option(metavar="NAME|DIR", help="Start from a copy of this profile.")
    ] = None,
) -> None:
    """Start a profile. The labels of past tickets become its categories."""
    import shlex

    from triage_cli.new_profile import start_profile
    from triage_cli.profiles import summary

    print(summary(start_profile(folder, examples, like)))
    print(f"Try it: triage run --profile {shlex.quote(str(folder))} --text 'Your words here'")


@group.command()
def check(
    profile: Annotated[str, typer.Argument(metavar="NAME|DIR")],
    connect: Annotated[
        bool, typer.Option("--connect", help="Also ask the MCP server which tools it has.")
    ] = False,
) -> None:
    """List every problem in a profile."""
    import asyncio

    from triage_cli.profiles import encoder_problems, open_profile, summary
    from triage_tools.checkup import tool_problems
    from triage_tools.settings import ToolSettings

    business = open_profile(profile)
    tools = asyncio.run(tool_problems(business, ToolSettings(), connect))
    business.reject([*encoder_problems(business), *tools])
    print(f"No problems. {summary(business)}")
    if not business.config.mail.addresses:
        print("It has no `mail.addresses` yet, so no approved reply can be sent.")
