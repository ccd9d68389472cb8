"""Builds the `triage` command from the modules in `commands`."""

import importlib
import pkgutil
import sys

import typer

from triage_cli import commands

cli = typer.Typer(
    help="Triage support tickets: a grounded draft, or the right team with the evidence.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for module in pkgutil.iter_modules(commands.__path__):
    importlib.import_module(f"{commands.__name__}.{module.name}").register(cli)


def app() -> None:
    """Run a command. What the user can fix is one message and status 2, not a traceback."""
    try:
        cli()
    except Exception as error:
        from pydantic import ValidationError

        from triage_cli.terminal import printable
        from triage_shared.errors import UserError, describe

        if isinstance(error, ValidationError):
            print(f"triage: bad {error.title}: {describe(error)}", file=sys.stderr)
        elif isinstance(error, UserError | OSError):
            print("triage:", printable(error, keep="\n"), file=sys.stderr)
        else:
            raise
        sys.exit(2)
