"""Opens mail as a channel."""

from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

import structlog

from triage_gateway.channels.base import Send, UndeliverableError
from triage_gateway.channels.mail.compose import compose
from triage_gateway.channels.mail.imap_in import ImapPoller
from triage_gateway.channels.mail.smtp_in import SmtpHandler, open_smtp
from triage_gateway.channels.mail.transports import Maildir, SmtpRelay
from triage_gateway.intake import Intake
from triage_gateway.settings import GatewaySettings
from triage_schemas.delivery import Outbound
from triage_shared.kafka.runtime import Runtime
from triage_shared.profile.model import Config
from triage_shared.runtime.key_values import KeyValues
from triage_shared.runtime.limits import Limits
from triage_shared.runtime.settings import Settings

log = structlog.get_logger()


@dataclass(frozen=True)
class MailChannel:
    config: Config
    transport: SmtpRelay | Maildir
    poller: ImapPoller | None

    @property
    def via(self) -> str:
        return self.transport.via

    async def run(self) -> None:
        if self.poller:
            await self.poller.run()

    def prepare(self, reply: Outbound, files: Sequence[bytes]) -> AbstractAsyncContextManager[Send]:
        if not (addresses := self.config.mail.addresses):
            raise UndeliverableError("The profile has no mail.addresses to send from.")
        return self.transport.prepare(compose(reply, self.config.name, addresses[0], files))


@asynccontextmanager
async def open_mail(
    config: Config,
    settings: Settings,
    options: GatewaySettings,
    limits: Limits,
    intake: Intake,
    store: KeyValues,
    runtime: Runtime,
) -> AsyncIterator[MailChannel]:
    """Opens the channel, and listens for SMTP until it is closed."""
    mail = config.mail
    transport = _transport(options, settings)
    if not mail.addresses:
        log.warning("The profile has no mail.addresses: SMTP takes nothing, and mail is not sent.")
    if mail.auth_host and not options.trusted_sources:
        log.warning("TRIAGE_TRUSTED_SOURCES is unset, so only DKIM verifies a sender.")
    poller = ImapPoller(intake, store, options, runtime) if options.imap_host else None
    async with AsyncExitStack() as stack:
        if options.smtp_protocol != "off":
            handler = SmtpHandler(intake, mail.addresses, options, limits.max_message_bytes)
            await stack.enter_async_context(open_smtp(handler, options))
        yield MailChannel(config, transport, poller)


def _transport(options: GatewaySettings, settings: Settings) -> SmtpRelay | Maildir:
    if options.relay_host:
        return SmtpRelay(options)
    maildir = Maildir(options.maildir_folder(settings))
    log.warning(f"TRIAGE_RELAY_HOST is unset, so replies go only to the Maildir {maildir.folder}.")
    return maildir
