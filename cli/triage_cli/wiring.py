"""Opens the services' steps. The one place where the services meet."""

import importlib
from collections.abc import AsyncIterator, Iterable
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any

from triage_shared.profile import Profile
from triage_shared.settings import Settings
from triage_shared.stages import STAGES, Step

STAGE_SERVICES = tuple(dict.fromkeys(stage.service for stage in STAGES))


@asynccontextmanager
async def open_steps(
    profile: Profile, settings: Settings, services: Iterable[str] = STAGE_SERVICES
) -> AsyncIterator[dict[str, Step[Any]]]:
    """Each step of these services, by its stage's name. Other services are never imported."""
    steps: dict[str, Step[Any]] = {}
    async with AsyncExitStack() as stack:
        for service in services:
            module = importlib.import_module(f"triage_{service}.stage")
            steps |= await stack.enter_async_context(module.open_steps(profile, settings))
        yield steps
