"""The sorted lists that a ticket stands in. They follow from the ticket alone."""

from typing import Literal, get_args

from triage_desk.tickets.model import Ticket
from triage_schemas.base import PRIORITIES, Priority

View = Literal["review", "actions", "waiting", "done", "dead", "all"]
VIEWS: tuple[View, ...] = get_args(View)

DUE = "due"
WEBHOOK_DUE = "webhook-due"
BAND = 1e10  # more seconds than any age, so that urgency always comes before age


def band(priority: Priority) -> float:
    """The lowest score of this priority in the queue."""
    return PRIORITIES[::-1].index(priority) * BAND


def view_key(view: View, team: str = "") -> str:
    return f"view:{view}:{team}"


def account_key(account: str) -> str:
    return f"account:{account}"


def needs_person(ticket: Ticket) -> bool:
    waits = ticket.state == "awaiting_customer" or ticket.approval or ticket.wake_at
    return not (ticket.ended or waits)


def places(ticket: Ticket) -> dict[str, float]:
    """Each sorted set that holds the ticket, with its score there. Lowest comes first."""
    by_urgency, latest_first = band(ticket.priority) + ticket.waiting_since, -ticket.updated_at
    views: dict[View, float] = {"all": -ticket.received_at}
    if needs_person(ticket):
        views["dead" if ticket.unreadable else "review"] = by_urgency
    else:
        views["done" if ticket.ended else "waiting"] = latest_first
    if any(c.state in ("manual", "unknown") for c in ticket.commitments):
        views["actions"] = by_urgency
    found = {view_key(v, team): score for v, score in views.items() for team in ("", ticket.team)}
    if ticket.account and not ticket.ended:
        found[account_key(ticket.account)] = by_urgency
    if ticket.due_at is not None:
        found[DUE] = ticket.due_at
    if calls := [c.due_at for c in ticket.commitments if c.due_at is not None]:
        found[WEBHOOK_DUE] = min(calls)
    return found
