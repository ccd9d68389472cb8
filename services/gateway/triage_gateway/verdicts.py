"""Takes the force out of Authentication-Results that no trusted mail server stands behind."""

import re
from itertools import takewhile

_END_OF_HEADERS = re.compile(rb"\n\r?\n")
# Readers skip blank lines and an mbox's separator before it.
_FIRST_FIELD = re.compile(rb"^(?!>?From\s)[!-9;-~]++:", re.MULTILINE)
# Anywhere, not only where a line starts, since parsers differ over what ends a line.
_NAME = re.compile(rb"(?<![\w-])authentication-results(?=\s*:)", re.IGNORECASE)
_FIELD = re.compile(rb"^authentication-results:([^\n]*+(?:\n[ \t][^\n]*+)*+)", re.I | re.M)
_RESULT = re.compile(rb"\b(dmarc|dkim|spf)\s*=\s*(?:hard)?(pass|fail)\b")


def _failed(fields: list[set[tuple[bytes, bytes]]]) -> bool:
    """A DMARC pass excuses no failure above it, since a forged field stands below our server's."""
    above = takewhile(lambda results: (b"dmarc", b"pass") not in results, fields)
    return any((b"dmarc", b"fail") in results for results in fields) or any(
        word == b"fail" for results in above for _, word in results
    )


def disown(mail: bytes, auth_host: str) -> bytes:
    """Rename every such header, so that none proves the sender.

    A failure under our host's name is stated again: dropping it would let a forger through, and
    whoever forges one only sends their own mail to a person.
    """
    first = _FIRST_FIELD.search(mail)
    end = _END_OF_HEADERS.search(mail, first.start()) if first else None
    headers = mail[: end.start()] if end else mail
    renamed, found = _NAME.subn(rb"\g<0>-Unverified", headers)
    if not found:
        return mail
    host = auth_host.lower().encode()
    fields = [value.strip() for value in _FIELD.findall(headers.lower())]
    # Microsoft's servers leave their name out.
    ours = [value for value in fields if host in value or _RESULT.match(value)]
    failed = _failed([set(_RESULT.findall(value)) for value in ours])
    failure = b"Authentication-Results: %s; dmarc=fail\r\n" % host if failed else b""
    top = field.start() if (field := _FIRST_FIELD.search(renamed)) else 0
    return b"".join([renamed[:top], failure, renamed[top:], memoryview(mail)[len(headers) :]])
