"""Chatwoot's application API."""

import itertools
from collections.abc import AsyncIterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any
from urllib.parse import quote, unquote, urlsplit

import httpx2

from triage_gateway.channels.chatwoot import responses
from triage_gateway.channels.help_desk.api import HelpDeskApi, HelpDeskDownError
from triage_gateway.channels.help_desk.model import (
    ChangedTicket,
    ChangePage,
    HelpDeskComment,
    HelpDeskTicket,
    Labels,
    Person,
    PublishedArticle,
    RemoteFile,
    Trust,
)
from triage_gateway.channels.help_desk.text import as_markdown
from triage_schemas.base import PRIORITIES
from triage_schemas.delivery import Outbound

_PRIORITIES = dict(zip(("low", "medium", "high", "urgent"), PRIORITIES, strict=True))
_INCOMING, _OUTGOING = 0, 1
_MESSAGES_A_PAGE = 20
_OVERLAP = timedelta(minutes=2)  # A message's time is set before its transaction commits.


class _ChatwootApi(HelpDeskApi):
    def lacks_permission(self, answer: httpx2.Response) -> bool:
        """Chatwoot answers 401 both to a bad token and to a missing permission."""
        refused = answer.status_code == 401 and b"not authorized" in answer.content
        return refused or super().lacks_permission(answer)


class Chatwoot:
    name = "chatwoot"

    def __init__(
        self, url: str, token: str, account: int | None, timeout: float, wait_out_limits: bool
    ) -> None:
        # Rails reads a hyphen as an underscore, and nginx drops headers that have an underscore.
        headers = {"api-access-token": token, "api_access_token": token}
        place = urlsplit(url)
        root = f"{place.scheme}://{place.netloc}/api/v1/"
        self.api: HelpDeskApi = _ChatwootApi("Chatwoot", root, headers, timeout, wait_out_limits)
        self._account, self._own_id = account, 0

    async def _path(self, rest: str) -> str:
        if not self._own_id:
            profile = await self.api.get(responses.ChatwootProfile, "profile")
            ids = [account.id for account in profile.accounts]
            self._account = self._account or (ids[0] if len(ids) == 1 else None)
            if self._account not in ids:
                raise HelpDeskDownError(f"set TRIAGE_CHATWOOT_ACCOUNT to one of the token's: {ids}")
            self._own_id = profile.id
        return f"accounts/{self._account}/{rest}"

    async def changes(self, cursor: str | None, since: datetime) -> ChangePage:
        """Chatwoot lists the latest activity first, so the cursor is a time on its own clock.

        What becomes active during the walk moves to the front, and is found by the next.
        """
        newest = datetime.fromtimestamp(int(cursor), UTC) if cursor else None
        oldest, path = newest - _OVERLAP if newest else since, await self._path("conversations")
        found: dict[int, ChangedTicket] = {}
        for number in itertools.count(1):
            query = {"status": "all", "sort_by": "last_activity_at_desc", "page": number}
            listed = (
                await self.api.get(responses.ConversationsResponse, path, **query)
            ).data.payload
            if number == 1 and listed:
                newest = min(listed[0].last_activity_at, datetime.now(UTC))
            for each in (recent := [c for c in listed if c.last_activity_at >= oldest]):
                stamp = f"{[message.id for message in each.messages]} {each.last_activity_at}"
                solved_at = each.last_activity_at if each.status == "resolved" else None
                found.setdefault(each.id, ChangedTicket(each.id, stamp, solved_at))
            if not listed or len(recent) < len(listed):
                break
        cursor = str(int(newest.timestamp())) if newest else None
        return ChangePage([*reversed(found.values())], cursor, is_last=True)

    async def conversation(self, number: int) -> HelpDeskTicket:
        path = await self._path(f"conversations/{number}")
        messages: dict[int, responses.ChatwootMessage] = {}
        while True:
            before = min(messages, default=None)
            model = responses.PayloadResponse[responses.ChatwootMessage]
            page = (await self.api.get(model, f"{path}/messages", before=before)).payload
            messages |= {message.id: message for message in page}
            if len(page) < _MESSAGES_A_PAGE or min(messages) == before:
                break
        # The labels are read last, because Chatwoot has no conditional write to protect them.
        found = await self.api.get(responses.ChatwootConversation, path)
        entries = (self._entry(messages[each], found.meta) for each in sorted(messages))
        team = found.meta.team.id if found.meta.team else None
        return HelpDeskTicket(
            id=number,
            subject=found.additional_attributes.mail_subject,
            requester=_person(found.meta.sender),
            entries=tuple(filter(None, entries)),
            labels=Labels(found.labels, _PRIORITIES.get(found.priority or ""), team),
            assigned=bool(found.meta.assignee),
            solved=found.status == "resolved",
            fields={k: v for k, v in found.custom_attributes.items() if isinstance(v, str)},
        )

    def _entry(
        self, message: responses.ChatwootMessage, meta: responses.ChatwootMeta
    ) -> HelpDeskComment | None:
        """Returns None for activity lines, greetings, bots' answers and undelivered replies."""
        sender, about = message.sender, message.content_attributes
        incoming = message.message_type == _INCOMING
        by_agent = sender.type == "user" or about.external_echo
        sent = message.message_type == _OUTGOING and by_agent and message.status != "failed"
        if about.deleted or not (incoming or sent):
            return None
        author = _person(meta.sender if incoming and sender.id in (0, meta.sender.id) else sender)
        return HelpDeskComment(
            id=message.id,
            kind="customer" if incoming else "note" if message.private else "agent",
            author=author,
            at=message.created_at,
            text=message.content,
            trust=_trust(author, message, meta),
            files=tuple(self._file(file.data_url) for file in message.attachments if file.data_url),
            by_our_user=not incoming and sender.id == self._own_id,
        )

    def _file(self, url: str) -> RemoteFile:
        """Allows downloads only from Chatwoot's own storage, at the configured address."""
        path = urlsplit(url).path
        stored = path.startswith("/rails/active_storage/")
        name = unquote(path.rpartition("/")[2]) or "attachment"
        return RemoteFile(
            name, "application/octet-stream", str(self.api.url.join(path)) if stored else ""
        )

    async def download(self, file: RemoteFile, most: int) -> bytes:
        return await self.api.download(file.url, most, with_token=False)

    async def teams(self) -> dict[int, str]:
        teams = await self.api.get(list[responses.ChatwootTeam], await self._path("teams"))
        return {team.id: team.name for team in teams}

    async def choices(self) -> dict[str, tuple[str, dict[str, str]]]:
        return {}

    async def _post(self, to: HelpDeskTicket, rest: str, **options: Any) -> None:
        await self.api.call("POST", await self._path(f"conversations/{to.id}/{rest}"), **options)

    async def add_note(self, to: HelpDeskTicket, text: str, link: str, new: Labels) -> None:
        """Sets the labels before adding the note, so a ticket with the note has its labels."""
        if new.tags:
            await self._post(to, "labels", json={"labels": [*to.labels.tags, *new.tags]})
        if new.priority:
            (theirs,) = (name for name, ours in _PRIORITIES.items() if ours == new.priority)
            await self._post(to, "toggle_priority", json={"priority": theirs})
        if new.team:
            await self._post(to, "assignments", json={"team_id": new.team})
        note = {"content": f"{as_markdown(text)}\n{link}", "message_type": "outgoing"}
        await self._post(to, "messages", json=note | {"private": True})

    async def upload(self, reply: Outbound, files: Sequence[bytes]) -> Sequence[object]:
        named = zip(reply.attachments, files, strict=True)
        return [("attachments[]", (file.filename, content)) for file, content in named]

    async def add_reply(self, to: HelpDeskTicket, reply: Outbound, files: Sequence[object]) -> None:
        fields = {"content": as_markdown(reply.text), "message_type": "outgoing"}
        fields |= {"cc_emails": ",".join(reply.cc)} if reply.cc else {}
        if files:
            await self._post(to, "messages", data=fields, files=files)
        else:
            await self._post(to, "messages", json=fields | {"private": False})

    async def articles(self) -> AsyncIterator[PublishedArticle]:
        path = await self._path("portals")
        for portal in (
            await self.api.get(responses.PayloadResponse[responses.ChatwootPortal], path)
        ).payload:
            place = f"{path}/{quote(portal.slug, safe='')}/articles"
            for number in () if portal.archived else itertools.count(1):
                page = await self.api.get(
                    responses.PayloadResponse[responses.ChatwootArticle], place, page=number
                )
                if not page.payload:
                    break
                for each in page.payload:
                    if each.status == "published":
                        yield PublishedArticle(each.id, ".md", each.title, each.content)


def _person(sender: responses.ChatwootSender) -> Person:
    return Person(sender.email or f"contact-{sender.id}@chatwoot.invalid", sender.name)


def _trust(
    author: Person, message: responses.ChatwootMessage, meta: responses.ChatwootMeta
) -> Trust:
    """Outside mail, a contact's address is only typed, unless the site has signed their identity.

    Chatwoot files a mail under its conversation's contact, whoever sent it.
    """
    if author != _person(meta.sender) or not meta.sender.email:
        return "typed"
    if senders := message.content_attributes.email.get("from"):
        same = [str(address).lower() for address in senders] == [author.address.lower()]
        return "unknown" if same else "suspect"
    if meta.hmac_verified:
        return "verified"
    return "unknown" if meta.channel == "Channel::Email" else "typed"
