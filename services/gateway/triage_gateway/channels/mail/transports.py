"""Sends mail through an SMTP server, or writes it to a Maildir if no server is set."""

import asyncio
import mailbox
import re
import socket
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Literal

import aiosmtplib
from aiosmtplib import SMTPException, SMTPResponseException

from triage_gateway.channels.base import (
    AnswerLostError,
    DeferredError,
    Send,
    TransportDownError,
    UndeliverableError,
)
from triage_gateway.channels.mail.compose import OutgoingMail
from triage_gateway.channels.mail.tokens import token_source
from triage_gateway.settings import GatewaySettings

# These 5xx codes look permanent, but only limit our account for some hours. They are Gmail's
# daily limit, and Exchange's throttling, daily limits and full Sent Items.
_THROTTLED = re.compile(
    r"\s*+(?:5\.4\.5|5\.2\.25\d|5\.1\.90|5\.7\.23[23])\b"
    r"|.{0,100}STOREDRV\.Submission\.Exception:\w*QuotaExceeded"
)


class ThrottledError(TransportDownError):
    """Our account may send nothing for a while."""


class SmtpRelay:
    via: Literal["smtp"] = "smtp"

    def __init__(self, options: GatewaySettings) -> None:
        self._options = options
        self._tls = options.client_tls()
        self._throttled, self._throttled_until = "", 0.0

    def _client(self) -> aiosmtplib.SMTP:
        options = self._options
        token = None if options.relay_password else token_source(options, options.relay_token_file)

        return aiosmtplib.SMTP(
            hostname=options.relay_host,
            port=options.relay_port,
            username=options.relay_username,
            password=options.relay_password.get_secret_value() if options.relay_password else None,
            oauth_token_generator=partial(asyncio.to_thread, token) if token else None,
            local_hostname=socket.gethostname(),
            timeout=options.relay_timeout_seconds,
            use_tls=options.relay_security == "tls",
            start_tls=options.relay_security == "starttls",
            tls_context=self._tls,
        )

    async def try_login(self) -> None:
        """Logs in without sending anything. Raises `TransportDownError`."""
        try:
            async with self._client():
                pass
        except (SMTPException, OSError) as error:
            raise TransportDownError(_describe(error)) from None

    @asynccontextmanager
    async def prepare(self, mail: OutgoingMail) -> AsyncIterator[Send]:
        """Connects, logs in and names the recipients, all of which is safe to repeat."""
        if time.monotonic() < self._throttled_until:  # Each refused try can prolong the limit.
            raise TransportDownError(self._throttled)
        client = self._client()

        async def send() -> str:
            try:
                await client.data(mail.content)
            except aiosmtplib.SMTPDataError as error:
                raise _refusal(error) from None
            except (SMTPException, OSError) as error:
                raise AnswerLostError(
                    f"The mail server's answer was lost: {_describe(error)}"
                ) from None
            return ""

        try:
            await _address(client, mail)
            yield send
        except ThrottledError as error:
            self._throttled = str(error)
            self._throttled_until = time.monotonic() + self._options.relay_retry_seconds / 3
            raise
        finally:
            with suppress(SMTPException, OSError):
                await client.quit(timeout=2)
            client.close()


async def _address(client: aiosmtplib.SMTP, mail: OutgoingMail) -> None:
    utf8 = not "".join([mail.sender, mail.recipient, *mail.cc]).isascii()
    try:
        await client.connect()
        if utf8 and client.last_ehlo_response is None:
            await client.ehlo()
        if utf8 and not client.supports_extension("smtputf8"):
            raise UndeliverableError("The mail server takes only ASCII addresses.")
        await client.mail(mail.sender, options=["SMTPUTF8"] if utf8 else [], encoding="utf-8")
        await client.rcpt(mail.recipient, encoding="utf-8")
        for address in mail.cc:
            await _copy_to(client, address)
    except aiosmtplib.SMTPRecipientRefused as error:
        raise _refusal(error) from None
    except (SMTPException, OSError) as error:
        if isinstance(error, SMTPResponseException) and _THROTTLED.match(error.message):
            raise _refusal(error) from None
        raise TransportDownError(
            f"cannot send through TRIAGE_RELAY_HOST: {_describe(error)}"
        ) from None
    except ValueError:
        raise UndeliverableError("The address cannot be written in SMTP.") from None


async def _copy_to(client: aiosmtplib.SMTP, address: str) -> None:
    """Adds a Cc recipient. A refusal stops the whole reply, so that a person can correct it."""
    try:
        await client.rcpt(address, encoding="utf-8")
    except aiosmtplib.SMTPRecipientRefused as error:
        refusal = _refusal(error)
        raise type(refusal)(f"A Cc address was refused. {refusal}") from None


def _refusal(error: SMTPResponseException) -> Exception:
    said = f"The mail server answered {_describe(error)}"
    if _THROTTLED.match(error.message):
        return ThrottledError(said)
    if error.code == 530:  # The server wants a login or TLS.
        return TransportDownError(said)
    if 400 <= error.code < 500:
        return DeferredError(said)
    return UndeliverableError(said) if 500 <= error.code < 600 else AnswerLostError(said)


def _describe(error: Exception) -> str:
    """Describes an error without any address, because the text is logged and stored."""
    answered = isinstance(error, SMTPResponseException)
    text = " ".join(map(str, error.args[:2])) if answered else str(error)
    words = text[:300].encode(errors="replace").decode().split()
    return " ".join("(address)" if re.search("[@<]", word) else word for word in words)


class Maildir:
    via: Literal["maildir"] = "maildir"

    def __init__(self, folder: Path) -> None:
        self.folder = folder.expanduser().absolute()

    @asynccontextmanager
    async def prepare(self, mail: OutgoingMail) -> AsyncIterator[Send]:
        yield lambda: asyncio.to_thread(self._write, mail)

    def _write(self, mail: OutgoingMail) -> str:
        try:
            for name in ("tmp", "new", "cur"):
                (self.folder / name).mkdir(mode=0o700, parents=True, exist_ok=True)
            mailbox.Maildir(self.folder).add(mail.content)
        except OSError as error:
            raise TransportDownError(f"cannot write to the Maildir: {error}") from None
        return f"No SMTP server is set, so the reply was only written to the Maildir {self.folder}."
