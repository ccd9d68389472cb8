"""Reads past tickets and the help centre from a help desk's API."""

import asyncio
import json
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

from triage_cli import bootstrap
from triage_cli.display import progress_bar
from triage_cli.inputs.items import BadInput, Exported, Item, to_record
from triage_cli.onboarding.history import History, read_history
from triage_gateway.channels.connect import connectors_by_name
from triage_gateway.channels.help_desk.api import HelpDeskDownError, HelpDeskError
from triage_gateway.channels.help_desk.articles import copy_articles
from triage_gateway.channels.help_desk.model import HelpDesk, HelpDeskTicket
from triage_gateway.channels.help_desk.poller import run_concurrently
from triage_shared.errors import UserError
from triage_shared.profile import Profile
from triage_shared.text.tables import column_key

_HISTORY = timedelta(days=365)


@asynccontextmanager
async def _open(name: str) -> AsyncIterator[HelpDesk]:
    if name not in (known := connectors_by_name()):
        raise UserError(f"--from must be one of {', '.join(known)}")
    async with bootstrap.open_help_desks(wait_out_limits=True) as desks:
        if not (desk := next((each for each in desks.values() if each.name == name), None)):
            raise UserError(f"set TRIAGE_{name.upper()}_URL and TRIAGE_{name.upper()}_TOKEN")
        yield desk


async def _latest(desk: HelpDesk, most: int) -> list[int]:
    since, cursor, numbers = datetime.now(UTC) - _HISTORY, None, set[int]()
    with progress_bar(what="tickets listed") as advance:
        while True:
            page = await desk.changes(cursor, since)
            for changed in page.changed:
                numbers.add(changed.id)
                advance()
            if page.is_last:
                return sorted(numbers)[-most:]
            cursor = page.cursor


def _item(
    source: str,
    conversation: HelpDeskTicket,
    teams: dict[int, str],
    choices: dict[str, tuple[str, dict[str, str]]],
) -> Item | None:
    """Returns the ticket as it arrived, with agents' labels, or None if an agent began it."""
    said = [entry for entry in conversation.entries if entry.kind != "note"]
    if not said or said[0].kind != "customer":
        return None
    labels, reply = conversation.labels, next((e for e in said if e.kind == "agent"), None)
    cells: dict[str, object] = {
        "priority": labels.priority,
        "group": teams.get(labels.team or 0),
        "tags": [tag for tag in labels.tags if not tag.startswith("triage_")],
        "requester_name": said[0].author.name,
        "agent_name": reply.author.name if reply else None,
    }
    for key, value in conversation.fields.items():
        # Zendesk's other fields have numbers for keys and hold free text, so they are skipped.
        if key in choices or not key.isdigit():
            title, names = choices.get(key, (key, {}))
            cells.setdefault(column_key(title), names.get(value, value))
    ticket = {
        "from": said[0].author.address,
        "received_at": said[0].at.isoformat(),
        "subject": conversation.subject,
        "body": said[0].text or " ",
    }
    exported = Exported(source, conversation.id, cells, reply.text if reply else "")
    return to_record(json.dumps(ticket).encode(), exported=exported)


async def _past_tickets(desk: HelpDesk, most: int) -> list[Item]:
    numbers = await _latest(desk, most)
    teams, choices = await desk.teams(), await desk.choices()
    items: dict[int, Item | None] = {}
    with progress_bar(len(numbers), what="past tickets read") as advance:

        async def read(number: int) -> None:
            try:
                conversation = await desk.conversation(number)
                items[number] = _item(desk.api.name, conversation, teams, choices)
            except HelpDeskDownError:
                raise
            except UserError as error:
                items[number] = BadInput(f"{desk.api.name} #{number}", None, str(error))
            advance()

        await run_concurrently(partial(read, number) for number in numbers)
    return [item for number in numbers if (item := items[number])]


async def _read(name: str, most: int, articles: Path | None) -> list[Item]:
    """Reads the help desk's latest tickets, and saves any public articles under `articles`."""
    async with _open(name) as desk:
        items = await _past_tickets(desk, most)
        try:
            if articles:
                await copy_articles(desk, articles / name)
        except HelpDeskDownError:
            raise
        except HelpDeskError as error:
            print(f"No help centre was read: {error}.", file=sys.stderr)
    return items


def read_help_desk(
    name: str, most: int, profile: Path, docs: Path | None
) -> tuple[History | None, Path | None]:
    """Returns the past tickets and the articles' folder: `docs` if given, else the profile's."""
    folder = profile / "help"
    items = asyncio.run(_read(name, most, None if docs else folder))
    docs = docs or (folder if any(folder.glob("*/*")) else None)
    return read_history(items) if items or not docs else None, docs


async def renew_articles(profile: Profile, name: str) -> int:
    async with _open(name) as desk:
        return await copy_articles(desk, profile.articles_path / name)
