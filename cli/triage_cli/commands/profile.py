"""`triage profile`."""

from pathlib import Path
from typing import Annotated

import typer


def register(app: typer.Typer) -> None:
    group = typer.Typer(help="Start or check a business's profile.", no_args_is_help=True)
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
        from triage_cli.new_profile import start_profile
        from triage_cli.profiles import summary

        print(summary(start_profile(folder, examples, like)))
        print(f"Try it: triage run --profile {folder} --text 'Your words here'")

    @group.command()
    def check(profile: Annotated[str, typer.Argument(metavar="NAME|DIR")]) -> None:
        """List every problem in a profile."""
        from triage_cli.profiles import open_profile, summary
        from triage_tools.demo_records import DemoRecords
        from triage_tools.settings import ToolSettings

        business = open_profile(profile)
        if ToolSettings().transport(business.config) == "memory":
            DemoRecords(business.folder)
        print(f"No problems. {summary(business)}")
