"""Zendesk Support and Guide."""

import base64
import html
from collections.abc import AsyncIterator, Sequence
from datetime import UTC, datetime
from typing import Any

import httpx2

from triage_gateway.channels.help_desk.api import HelpDeskApi, RejectedError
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
from triage_gateway.channels.help_desk.text import as_html, inert
from triage_gateway.channels.zendesk import responses
from triage_gateway.channels.zendesk.transcripts import visitor_words
from triage_schemas.base import PRIORITIES
from triage_schemas.delivery import Outbound

# These are a comment's flags. Any other flag means that Zendesk doubts the author.
_NOT_SIGNED_IN, _ON_BEHALF = 3, 11
_HARMLESS_FLAGS = {4, 5}  # These mark automatic mail, and a file that was too large.
_CHAT_CHANNELS = ("chat", "chat_transcript")


class Zendesk:
    name = "zendesk"

    def __init__(
        self, url: str, token: str, email: str | None, timeout: float, wait_out_limits: bool
    ) -> None:
        login = base64.b64encode(f"{email}/token:{token}".encode()).decode()
        headers = {"Authorization": f"Basic {login}" if email else f"Bearer {token}"}
        root = str(httpx2.URL(url).join("/api/v2/"))
        self.api = HelpDeskApi("Zendesk", root, headers, timeout, wait_out_limits)
        self._own_id: int | None = None

    async def _me(self) -> int:
        self._own_id = (
            self._own_id or (await self.api.get(responses.UserResponse, "users/me.json")).user.id
        )
        if not self._own_id:
            raise self.api.token_refused()
        return self._own_id

    async def _pages(self, path: str, **params: str) -> AsyncIterator[responses.ListResponse]:
        """Yields each page. Only a link's query is used, so the token goes to no other host."""
        query = {"page[size]": "100", **params}
        while True:
            yield (page := await self.api.get(responses.ListResponse, path, **query))
            if page.meta.has_more and page.meta.after_cursor:
                query["page[after]"] = page.meta.after_cursor
            elif page.next_page:
                query = params | dict(httpx2.URL(page.next_page).params)
            else:
                return

    async def changes(self, cursor: str | None, since: datetime) -> ChangePage:
        await self._me()
        start = None if cursor else max(int(since.timestamp()), 0)
        path = "incremental/tickets/cursor.json"
        export = await self.api.get(responses.ExportResponse, path, cursor=cursor, start_time=start)
        changed = [
            ChangedTicket(t.id, f"{cursor} {t.updated_at}", t.updated_at if _solved(t) else None)
            for t in export.tickets
            if t.status != "deleted"
        ]
        return ChangePage(
            changed, export.after_cursor, export.end_of_stream or not export.after_cursor
        )

    async def conversation(self, number: int) -> HelpDeskTicket:
        """The ticket is read first, so that its version is never newer than its comments."""
        me = await self._me()
        ticket = (await self.api.get(responses.TicketResponse, f"tickets/{number}.json")).ticket
        path, more = f"tickets/{number}/comments.json", {"include_inline_images": "true"}
        pages = [page async for page in self._pages(path, include="users", **more)]
        comments = [comment for page in pages for comment in page.comments]
        users = {user.id: user for page in pages for user in page.users}
        for absent in {ticket.requester_id, *(c.author_id for c in comments)} - {*users}:
            users[absent] = await self._user(absent)
        entries = []
        for comment in comments:
            if chat := _chat_entry(comment, users[ticket.requester_id]):
                entries.append(chat)
            elif comment.author_id > 0:
                opens = comment is comments[0]
                entries.append(_entry(comment, users[comment.author_id], ticket, me, opens))
        priority = next((known for known in PRIORITIES if known == ticket.priority), None)
        chosen = {str(f.id): f.value for f in ticket.custom_fields if isinstance(f.value, str)}
        return HelpDeskTicket(
            id=number,
            subject=ticket.subject,
            requester=_person(users[ticket.requester_id]),
            entries=tuple(entries),
            labels=Labels(ticket.tags, priority, ticket.group_id),
            assigned=bool(ticket.assignee_id),
            solved=_solved(ticket),
            version=f"{ticket.updated_at.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}",
            fields=chosen | {"type": ticket.type},
        )

    async def _user(self, number: int) -> responses.ZendeskUser:
        try:
            if number > 0:
                return (await self.api.get(responses.UserResponse, f"users/{number}.json")).user
        except RejectedError:  # The user was deleted.
            pass
        return responses.ZendeskUser(id=number)

    async def download(self, file: RemoteFile, most: int) -> bytes:
        return await self.api.download(file.url, most, with_token=True)

    async def teams(self) -> dict[int, str]:
        return {g.id: g.name async for page in self._pages("groups.json") for g in page.groups}

    async def choices(self) -> dict[str, tuple[str, dict[str, str]]]:
        fields = [f async for page in self._pages("ticket_fields.json") for f in page.ticket_fields]
        return {
            str(f.id): (f.title, {option.value: option.name for option in f.custom_field_options})
            for f in fields
            if f.type == "tagger"
        }

    async def _update(self, to: HelpDeskTicket, **changes: Any) -> None:
        """Zendesk answers 409 if the ticket has changed since it was read."""
        ticket = changes | {"safe_update": True, "updated_stamp": to.version}
        await self.api.call("PUT", f"tickets/{to.id}.json", json={"ticket": ticket})

    async def add_note(self, to: HelpDeskTicket, text: str, link: str, new: Labels) -> None:
        anchor = f'<a href="{html.escape(link)}">{html.escape(link)}</a>'
        comment = {
            "public": False,
            "body": f"{inert(text)}\n{link}",
            "html_body": f"{as_html(text)}<br>{anchor}",
        }
        tags = [*to.labels.tags, *new.tags] if new.tags else None
        labels = {"tags": tags, "priority": new.priority, "group_id": new.team}
        await self._update(to, comment=comment, **{k: v for k, v in labels.items() if v})

    async def upload(self, reply: Outbound, files: Sequence[bytes]) -> Sequence[object]:
        tokens = []
        for file, content in zip(reply.attachments, files, strict=True):
            answer = await self.api.call(
                "POST",
                "uploads.json",
                params={"filename": file.filename},
                headers={"Content-Type": "application/binary"},
                content=content,
            )
            tokens.append(self.api.parse(responses.UploadResponse, answer).upload.token)
        return tokens

    async def add_reply(self, to: HelpDeskTicket, reply: Outbound, files: Sequence[object]) -> None:
        comment = {"public": True, "body": inert(reply.text), "html_body": as_html(reply.text)}
        copies = [{"user_email": address, "action": "put"} for address in reply.cc]
        await self._update(
            to,
            comment=comment | ({"uploads": files} if files else {}),
            **({"email_ccs": copies} if copies else {}),
        )

    async def articles(self) -> AsyncIterator[PublishedArticle]:
        async for page in self._pages("help_center/articles.json"):
            for each in page.articles:
                if not (each.draft or each.user_segment_id or each.user_segment_ids):
                    yield PublishedArticle(each.id, ".html", each.title, each.body)


def _solved(ticket: responses.ZendeskTicket) -> bool:
    return ticket.status in ("solved", "closed")


def _person(user: responses.ZendeskUser) -> Person:
    return Person(user.email or f"user-{user.id}@zendesk.invalid", user.name)


def _trust(
    comment: responses.ZendeskComment, author: responses.ZendeskUser, entered_by_another: bool
) -> Trust:
    flags = {*comment.metadata.flags} - _HARMLESS_FLAGS
    doubted = not (comment.metadata.trusted or flags)
    if doubted or flags - {_NOT_SIGNED_IN, _ON_BEHALF} or not comment.public:
        return "suspect"
    if flags or not author.email:
        return "typed"
    return "verified" if author.verified and not entered_by_another else "unknown"


def _entry(
    comment: responses.ZendeskComment,
    author: responses.ZendeskUser,
    ticket: responses.ZendeskTicket,
    me: int,
    opens: bool,
) -> HelpDeskComment:
    """Converts a comment. Zendesk makes a stranger's mail private, but it may report danger."""
    staff = author.role != "end-user"
    is_note = not comment.public and (staff or author.id == me)
    is_agent = staff and author.id != ticket.requester_id
    return HelpDeskComment(
        id=comment.id,
        kind="note" if is_note else "agent" if is_agent else "customer",
        author=_person(author),
        at=comment.created_at,
        text=comment.body,
        trust=_trust(comment, author, opens and ticket.submitter_id not in (None, author.id)),
        files=_files(comment),
        by_our_user=author.id == me,
    )


def _chat_entry(
    comment: responses.ZendeskComment, visitor: responses.ZendeskUser
) -> HelpDeskComment | None:
    """Returns the visitor's side of a chat transcript, or None for any other comment."""
    is_by_zendesk = comment.author_id <= 0
    if not (is_by_zendesk or comment.via.channel in _CHAT_CHANNELS):
        return None
    if not (text := visitor_words(comment.body, visitor.name)):
        return None
    # A visitor only types their address into the chat window, which proves nothing.
    person, files = _person(visitor), _files(comment)
    return HelpDeskComment(comment.id, "customer", person, comment.created_at, text, "typed", files)


def _files(comment: responses.ZendeskComment) -> tuple[RemoteFile, ...]:
    return tuple(
        RemoteFile(
            file.file_name,
            file.content_type,
            "" if file.malware_scan_result == "malware_found" else file.content_url,
        )
        for file in comment.attachments
        if not file.deleted
    )
