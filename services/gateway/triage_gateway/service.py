"""Opens the gateway's channels and its HTTP intake."""

import asyncio
import os
from collections.abc import Mapping
from contextlib import AsyncExitStack
from functools import partial

from triage_gateway.channels.base import Channel
from triage_gateway.channels.help_desk.articles import follow_articles
from triage_gateway.channels.help_desk.channel import HelpDeskChannel
from triage_gateway.channels.help_desk.model import HelpDesk
from triage_gateway.channels.help_desk.notes import NoteConsumer, NoteWriter
from triage_gateway.channels.help_desk.poller import TicketPoller
from triage_gateway.channels.help_desk.settings import HelpDeskSettings
from triage_gateway.channels.help_desk.state import HelpDeskState
from triage_gateway.channels.mail.channel import open_mail
from triage_gateway.deliveries import DeliveryStore
from triage_gateway.http_in import build_app
from triage_gateway.http_server import open_http
from triage_gateway.intake import Intake
from triage_gateway.metrics import add_door
from triage_gateway.outbox import Outbox
from triage_gateway.settings import GatewaySettings
from triage_shared.kafka.runtime import Runtime
from triage_shared.profile import Profile
from triage_shared.runtime.key_values import KeyValues
from triage_shared.runtime.limits import Limits
from triage_shared.runtime.settings import Settings


async def serve(
    profile: Profile,
    settings: Settings,
    options: GatewaySettings,
    desks: HelpDeskSettings,
    limits: Limits,
    store: KeyValues,
    readers: Mapping[str, HelpDesk],
    writers: Mapping[str, HelpDesk],
    runtime: Runtime,
) -> None:
    """`readers` may sleep through a rate limit. `writers` serve Kafka consumers, and must not."""
    for door in ("smtp", "imap", "http", *readers):
        add_door(door)
    intake = Intake(runtime.bus, profile.config.mail.auth_host, options)
    async with AsyncExitStack() as stack:
        enter = stack.enter_async_context
        mail = await enter(
            open_mail(profile.config, settings, options, limits, intake, store, runtime)
        )
        if options.http_keys:
            await enter(open_http(build_app(intake, options, limits.max_message_bytes), options))

        channels: dict[str | None, Channel] = {None: mail}
        note_writers = {}
        for name, reader in readers.items():
            state = HelpDeskState(store, reader)
            loops = [TicketPoller(reader, state, intake, desks, runtime, limits).run]
            if os.access(folder := profile.articles_path / name, os.W_OK):
                seconds = desks.help_desk_articles_seconds
                loops.append(partial(follow_articles, reader, folder, seconds, runtime.health))
            channels[name] = HelpDeskChannel(writers[name], state, loops, runtime.stopping)
            note_writers[name] = NoteWriter(writers[name], state, desks.help_desk_timeout_seconds)

        deliveries = DeliveryStore(store, runtime)
        outbox = Outbox(
            channels, deliveries, runtime, options.relay_retry_seconds, runtime.bus.blobs
        )
        async with asyncio.TaskGroup() as tasks:
            for channel in channels.values():
                tasks.create_task(channel.run())
            tasks.create_task(outbox.run())
            tasks.create_task(NoteConsumer(note_writers, runtime).run())
