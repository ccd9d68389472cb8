"""Waits until a group has handled all that the pipeline holds for it."""

import asyncio

import structlog

from triage_shared.kafka.bus import Bus, BusError
from triage_shared.kafka.groups import Groups, watch_groups
from triage_shared.kafka.layout import STAGE_GROUPS, Group

log = structlog.get_logger()

_POLL_SECONDS = 0.1


async def catch_up(bus: Bus, reader: Group, patience: float) -> None:
    """Returns once `reader` has handled what its topics, and the stages before them, hold now.

    It waits `patience` seconds in all for the stages, and without limit for `reader`.
    Raises `BusError` where Kafka does not answer.
    """
    async with watch_groups(bus) as groups:
        await _pass_stages(groups, patience)
        ends = await groups.ends(reader)
        while await groups.unread(reader, ends):
            await asyncio.sleep(_POLL_SECONDS)


async def _pass_stages(groups: Groups, patience: float) -> None:
    """Waits for each stage in order. A stage commits only after its output is stored."""
    for group in STAGE_GROUPS:
        try:
            ends = await groups.ends(group)
            while await groups.unread(group, ends):
                if patience <= 0:
                    log.warning("stage_not_waited_for", group=group.name)
                    break
                await asyncio.sleep(_POLL_SECONDS)
                # Polls are counted instead of time, so that a suspended process keeps its patience.
                patience -= _POLL_SECONDS
        except BusError:  # An ACL hides the group, or a partition has no leader.
            log.warning("stage_not_visible", group=group.name)
