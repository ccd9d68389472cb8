"""Options that several commands share."""

from typing import Annotated

import typer

ProfileOption = Annotated[
    str,
    typer.Option(
        "--profile",
        "-p",
        envvar="TRIAGE_PROFILE",
        metavar="NAME|DIR",
        help="A bundled business (store, saas, property) or a profile folder.",
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON, one object a line.")]
