"""What the commands that manage the desk share."""

import asyncio
import getpass
import mailbox
from collections.abc import Awaitable, Callable
from email.utils import parseaddr
from typing import TypeVar

from redis.exceptions import RedisError

from triage_desk.storage.store import Store, open_store
from triage_gateway.settings import GatewaySettings
from triage_shared.errors import UserError
from triage_shared.settings import Settings

Result = TypeVar("Result")


def with_store(work: Callable[[Store], Awaitable[Result]]) -> Result:
    async def run() -> Result:
        async with open_store(Settings()) as store:
            return await work(store)

    try:
        return asyncio.run(run())
    except RedisError as error:
        raise UserError(f"Redis failed: {error}") from None


def operator() -> str:
    """Who runs the command, for the audit trail. A container's user may have no name."""
    try:
        return f"shell:{getpass.getuser()}"
    except (KeyError, OSError):
        return "shell"


def erase_replies(settings: Settings, address: str) -> int:
    """Without an SMTP server, the gateway keeps each reply in a Maildir."""
    folder = GatewaySettings().maildir_folder(settings)
    if not folder.is_dir():
        return 0
    replies = mailbox.Maildir(folder)
    theirs = [k for k, m in replies.iteritems() if parseaddr(str(m["To"]))[1].lower() == address]
    for key in theirs:
        replies.discard(key)
    return len(theirs)
