"""Checks a message's DKIM signatures, for mail on which no trusted server gave a verdict."""

import asyncio
import logging
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property

import dkim
import dkim.util
import dns.asyncresolver
import dns.exception
import dns.resolver
import structlog

from triage_gateway.settings import GatewaySettings
from triage_shared.mail.addresses import read_mailbox, related
from triage_shared.mail.headers import Headers

log = structlog.get_logger()

_MOST_SIGNATURES = 3
_MOST_LINES = 500_000  # dkimpy keeps an object for each line.
_LONGEST_SIGNATURE = 8000
_GAP = re.compile(r"\s{40}")  # dkimpy's patterns take cubic time on such a gap in a signature.
_SPACES = re.compile(rb"[ \t]{2,}")
_ALGORITHMS = (b"rsa-sha256", b"ed25519-sha256")  # RFC 8301 forbids SHA-1.
# These fields identify the ticket, so every copy of them must be signed.
_DECISIVE = ("from", "subject")
# dkimpy logs parts of the message.
_SILENT = logging.Logger("dkim", logging.CRITICAL)


def _aligned(headers: Headers) -> Iterator[tuple[int, bytes]]:
    """Yields the index and key name of each whole-message signature by the sender's domain."""
    domain = read_mailbox(headers.all("from")).domain
    present = Counter(name for name, _ in headers.fields if name in _DECISIVE)
    values = [value for name, value in headers.fields if name == "dkim-signature"]
    if any(len(value) > _LONGEST_SIGNATURE or _GAP.search(value) for value in values):
        return
    for place, value in enumerate(values):
        with suppress(dkim.util.InvalidTagValueList, KeyError):
            tags = dkim.util.parse_tag_value(value.encode())
            signed = Counter(name.strip() for name in tags[b"h"].decode().lower().split(":"))
            # With an `l` tag, anyone can append text.
            whole = b"l" not in tags and present <= signed
            if whole and tags[b"a"] in _ALGORITHMS and related(tags[b"d"].decode().lower(), domain):
                yield place, b"%b._domainkey.%b." % (tags[b"s"], tags[b"d"])


def _holds(mail: bytes, place: int, keys: Mapping[bytes, bytes]) -> bool:
    try:
        checker = dkim.DKIM(mail, logger=_SILENT)
        signature, *_ = checker.verify_headerprep(place)
        if signature.get(b"c", b"").endswith(b"/relaxed"):
            # dkimpy would do this too, but in quadratic time.
            checker.body = _SPACES.sub(b" ", checker.body)
        return bool(checker.verify(place, lambda name, timeout: keys.get(name)))
    except Exception:  # dkimpy raises errors of many kinds on a malformed message or key.
        return False


class DkimVerifier:
    def __init__(self, options: GatewaySettings) -> None:
        self._options = options

    @cached_property
    def _resolver(self) -> dns.asyncresolver.Resolver:
        server = self._options.dns_server
        resolver = dns.asyncresolver.Resolver(configure=not server)
        if server:
            resolver.nameservers, resolver.port = [str(server)], self._options.dns_port
        resolver.cache = dns.resolver.LRUCache(1000)
        resolver.use_edns()  # A 2,048-bit key does not fit in a plain DNS answer.
        return resolver

    async def _key(self, name: bytes) -> bytes:
        """Returns the public key, or no bytes if there is none or DNS did not answer in time."""
        try:
            async with asyncio.timeout(self._options.dkim_seconds):
                answer = await self._resolver.resolve(name.decode(), "TXT")
        except (dns.resolver.NXDOMAIN, dns.resolver.NoAnswer):
            return b""
        except (dns.exception.DNSException, TimeoutError, ValueError) as error:
            log.warning("dkim_key_unavailable", cause=type(error).__name__)
            return b""
        return b"".join(answer[0].strings)

    async def prove_sender(self, mail: bytes, headers: Headers) -> bool:
        """Returns whether DKIM proves the sender. False need not mean forgery.

        A banner added in transit breaks DKIM too.
        """
        if not self._options.dkim_seconds or "dkim-signature" not in headers:
            return False
        signatures = list(_aligned(headers))[:_MOST_SIGNATURES]
        if not signatures or mail.count(b"\n") > _MOST_LINES:
            return False
        names = list({name for _, name in signatures})
        keys = dict(zip(names, await asyncio.gather(*map(self._key, names)), strict=True))
        for place, name in signatures:
            if not keys[name]:
                continue
            if await asyncio.to_thread(_holds, mail, place, keys):
                return True
        return False
