"""Refuses requests while the store lacks changes, and makes a change durable before answering."""

from contextlib import suppress

from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from triage_desk.storage.errors import BEHIND_MESSAGE, UNAVAILABLE, StoreBehindError
from triage_desk.storage.store_journal import StoreJournal

_UNSURE = "The desk lost its store while saving this. Look again before you repeat it."


def _refusal(scope: Scope, error: Exception) -> Response:
    words = BEHIND_MESSAGE if isinstance(error, StoreBehindError) else _UNSURE
    headers = {"Cache-Control": "no-store"}
    if scope["path"].startswith(("/api/", "/mcp")):
        return JSONResponse({"error": words}, 503, headers)
    return PlainTextResponse(words, 503, headers)


def with_journal(app: ASGIApp, journal: StoreJournal) -> ASGIApp:
    async def call(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"].startswith("/static/"):
            return await app(scope, receive, send)
        with suppress(*UNAVAILABLE):  # The page itself reports any other failure of the store.
            try:
                await journal.require_current()
            except StoreBehindError as error:
                return await _refusal(scope, error)(scope, receive, send)
        refused = False

        async def answer(message: Message) -> None:
            nonlocal refused
            if message["type"] == "http.response.start":
                try:
                    if commits:
                        await journal.confirm(commits)
                    elif 400 <= message["status"] < 500:
                        # The refusal may be wrong, if the store was emptied meanwhile.
                        await journal.require_current()
                except UNAVAILABLE as error:
                    refused = True
                    await _refusal(scope, error)(scope, receive, send)
            if not refused:
                await send(message)

        with journal.track_commits() as commits:
            await app(scope, receive, answer)

    return call
