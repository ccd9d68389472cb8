"""Finds the help desk connectors, and opens those that are configured.

A connector is any package beside this file that has `SETTINGS`, a subclass of `ConnectorSettings`.
Its client's `name` is the package's name, in lower case.
"""

from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from importlib import import_module
from pkgutil import iter_modules

from triage_gateway import channels
from triage_gateway.channels.help_desk.model import HelpDesk
from triage_gateway.channels.help_desk.settings import ConnectorSettings, HelpDeskSettings
from triage_schemas.help_desk import Origin, origin_of


def connectors_by_name() -> dict[str, type[ConnectorSettings]]:
    names = [found.name for found in iter_modules(channels.__path__) if found.ispkg]
    packages = {name: import_module(f"{channels.__name__}.{name}") for name in names}
    return {name: one.SETTINGS for name, one in packages.items() if hasattr(one, "SETTINGS")}


@asynccontextmanager
async def open_help_desks(
    options: HelpDeskSettings, connectors: Sequence[ConnectorSettings], *, wait_out_limits: bool
) -> AsyncIterator[dict[str, HelpDesk]]:
    """With `wait_out_limits`, the clients sleep through a rate limit, however long it lasts."""
    desks = {}
    async with AsyncExitStack() as stack:
        for connector in connectors:
            if desk := connector.connect(options.help_desk_timeout_seconds, wait_out_limits):
                await stack.enter_async_context(aclosing(desk.api))
                # Otherwise its tickets would pass for mail, and be answered by mail.
                if not origin_of(Origin(desk.name, 1).ticket_id):
                    raise ValueError(f"{desk.name!r} is not a lower-case package name")
                desks[desk.name] = desk
        yield desks
