"""What the commands that manage the desk share."""

import asyncio
import getpass
from collections.abc import Awaitable, Callable
from typing import TypeVar

from triage_cli import bootstrap
from triage_desk.storage.errors import store_failures_explained
from triage_desk.storage.store import Store

Result = TypeVar("Result")


def with_store(work: Callable[[Store], Awaitable[Result]]) -> Result:
    async def run() -> Result:
        async with bootstrap.open_store(bootstrap.settings()) as store:
            return await work(store)

    with store_failures_explained():
        return asyncio.run(run())


def operator() -> str:
    """Names who runs the command, for the audit trail. A container's user may have no name."""
    try:
        return f"shell:{getpass.getuser()}"
    except (KeyError, OSError):
        return "shell"
