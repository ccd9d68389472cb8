"""Serves the team's saved replies. One goes into the editor, and is checked like any edit."""

from starlette.responses import Response
from starlette.routing import Route

from triage_desk import storage
from triage_desk.desk import DeskContext
from triage_desk.tickets.model import DeskTicket
from triage_desk.web.context import PageContext, page, redirect, text_fields

_LIMIT, _LONGEST_NAME, _LONGEST_TEXT = 200, 80, 5000


async def for_ticket(desk: DeskContext, ticket: DeskTicket) -> dict[str, str]:
    """Returns each saved reply, with this customer's name filled in."""
    name = ticket.customer_name.partition(" ")[0] or desk.profile.config.local.words.unnamed
    saved = await storage.saved_replies.read_all(desk.store)
    return {title: text.replace("{first_name}", name) for title, text in saved.items()}


def _problem(saved: dict[str, str], name: str, text: str, *, new: bool) -> str:
    if not (0 < len(name) <= _LONGEST_NAME and 0 < len(text) <= _LONGEST_TEXT):
        return (
            f"Give a name of up to {_LONGEST_NAME} characters, and up to {_LONGEST_TEXT:,} of text."
        )
    if new and name in saved:
        return f"A saved reply is already called “{name}”."
    if name not in saved and len(saved) >= _LIMIT:
        return f"There can be {_LIMIT} saved replies. Delete one first."
    return ""


async def replies(context: PageContext) -> Response:
    store, given = context.desk.store, text_fields(context.form)
    saved, error = await storage.saved_replies.read_all(store), ""
    name, text = (
        " ".join(given.get("name", "").split()),
        "\n".join(given.get("text", "").strip().splitlines()),
    )
    if given.get("do") == "delete":
        await store.apply(lambda change: storage.saved_replies.delete(change, name))
    elif given and not (error := _problem(saved, name, text, new=given.get("do") == "add")):
        await store.apply(lambda change: storage.saved_replies.save(change, name, text))
    if given and not error:
        return redirect("/replies")
    return context.render(
        "replies", 422 if error else 200, saved=saved, error=error, name=name, text=text
    )


ROUTES = [Route("/replies", page(replies), methods=["GET", "POST"])]
