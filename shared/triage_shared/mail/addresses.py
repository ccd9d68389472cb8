"""Finds addresses in header fields, also in those that no strict parser accepts."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from triage_shared.mail.headers import decode_words

_LOCAL = r"[\w.!#$%&'*+/=?^`{|}~-]"
_ADDRESS = re.compile(
    rf"(?<!{_LOCAL}|@){_LOCAL}{{1,200}}+@[\w-]{{1,63}}+(?:\.[\w-]{{1,63}}+){{1,20}}+(?!@)"
)
_NAME_OR_COMMENT = re.compile(r'"(?:[^"\\]|\\.)*+"|\([^()]*+\)|=\?[^?\s]++\?[bBqQ]\?[^?]*+\?=')
_AROUND_NAME = re.compile(r'<[^<>]*+>?|\[mailto:[^\[\]]*+\]|["\\()*]')
_LONGEST_FIELD = 4000


class Mailbox(NamedTuple):
    address: str = ""
    name: str = ""

    @property
    def local(self) -> str:
        return self.address.rpartition("@")[0]

    @property
    def domain(self) -> str:
        return self.address.rpartition("@")[2]


def addresses_in(text: str) -> list[str]:
    """Returns each distinct address, in lower case."""
    found = _ADDRESS.findall(text) if "@" in text else ()
    return list(dict.fromkeys(address.lstrip("'*").lower() for address in found))


def read_mailbox(value: str) -> Mailbox:
    """Parses a field. The address is empty unless the field holds exactly one.

    An address in a quoted name or a comment counts only if the field has no other.
    """
    if not value or len(value) > _LONGEST_FIELD:
        return Mailbox()
    if _ADDRESS.fullmatch(value) and value[0].isalnum() and value.isascii() and "=?" not in value:
        return Mailbox(value.lower())  # A JSON ticket usually gives a bare address.
    readable = decode_words(value)
    found = addresses_in(_NAME_OR_COMMENT.sub(" ", value)) or addresses_in(readable)
    name = " ".join(_ADDRESS.sub("", _AROUND_NAME.sub("", readable)).split()).strip("',;:<>[] ")
    return Mailbox(found[0] if len(found) == 1 else "", name[:200])


def within(host: str, domains: Iterable[str]) -> bool:
    """Returns whether the host is one of the domains, or a subdomain of one."""
    return f".{host}".endswith(_suffixes(*domains))


@lru_cache(maxsize=64)
def _suffixes(*domains: str) -> tuple[str, ...]:
    return tuple(f".{domain.lower()}" for domain in domains)


def related(one: str, other: str) -> bool:
    return "." in one and "." in other and (within(one, [other]) or within(other, [one]))
