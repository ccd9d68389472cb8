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

    from triage_cli.operations.desk import erase_replies, operator, with_store
    from triage_desk import erasure
    from triage_shared.blobs import Blobs
    from triage_shared.errors import UserError
    from triage_shared.settings import Settings

    settings, address = Settings(), parseaddr(address)[1].lower()
    if "@" not in address:
        raise UserError("give one email address, such as ana@example.test")
    found = with_store(lambda store: erasure.customer_tickets(store, address))
    if not yes:
        typer.confirm(f"Erase {address} ({len(found)} tickets)? It cannot be undone", abort=True)
    tickets, blobs = with_store(
        lambda store: erasure.erase_customer(store, Blobs(settings), address, operator())
    )
    print(f"Erased: tickets {tickets}, files {blobs}, replies {erase_replies(settings, address)}.")
    if any(ticket.corrected for ticket in found):
        print("Run `triage train` to drop their words from the classifier's corrections.")
    print("Records on Kafka's topics go when their retention ends.")
