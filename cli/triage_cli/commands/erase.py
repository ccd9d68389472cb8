"""`triage erase`."""

from typing import Annotated

import typer


def register(app: typer.Typer) -> None:
    app.command()(erase)


def erase(
    address: Annotated[str, typer.Argument(help="The customer's email address.")],
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
) -> None:
    """Erase a customer's tickets, files and replies, for good."""
    from email.utils import parseaddr

    from triage_cli import bootstrap
    from triage_cli.operations import erasing
    from triage_shared.errors import UserError

    settings, address = bootstrap.settings(), parseaddr(address)[1].lower()
    if "@" not in address:
        raise UserError("give one email address, such as ana@example.test")
    if not yes:
        count = erasing.count_tickets(address)
        typer.confirm(f"Erase {address} ({count} tickets)? It cannot be undone", abort=True)
    erased = erasing.erase(settings, address)
    print(f"Erased: {', '.join(f'{kind} {count}' for kind, count in erased._asdict().items())}.")
    if erased.corrections:
        print("Run `triage train` to fit the classifier without them.")
    print("Records on Kafka's topics go when their retention ends.")
