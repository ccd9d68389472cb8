"""Takes the force out of Authentication-Results that no trusted mail server stands behind."""

import re

_END_OF_HEADERS = re.compile(rb"\n\r?\n")
_TEXT = re.compile(rb"[\w:]")
# Anywhere, not only where a line starts, since parsers differ over what ends a line.
_NAME = re.compile(rb"(?<![\w-])authentication-results(?=\s*:)", re.IGNORECASE)
_FIELD = re.compile(rb"^authentication-results:([^\n]*+(?:\n[ \t][^\n]*+)*+)", re.I | re.M)
_RESULT = re.compile(rb"\b(dmarc|dkim|spf)\s*=\s*(?:hard)?(pass|fail)\b")


def disown(mail: bytes, auth_host: str) -> bytes:
    """Rename every such header, so that none proves the sender.

    A failure under our host's name is stated again: dropping it would let a forger through, and
    whoever forges one only sends their own mail to a person.
    """
    start = _TEXT.search(mail)
    end = _END_OF_HEADERS.search(mail, start.start() if start else 0)
    headers = mail[: end.start()] if end else mail
    renamed, found = _NAME.subn(rb"\g<0>-Unverified", headers)
    if not found:
        return mail
    host = auth_host.lower().encode()
    fields = [field.strip() for field in _FIELD.findall(headers.lower())]
    # Microsoft's servers leave their name out.
    ours = [field for field in fields if host in field or _RESULT.match(field)]
    results = set(_RESULT.findall(b" ".join(ours)))
    failures = {check for check, word in results if word == b"fail"}
    failed = b"dmarc" in failures or (failures and (b"dmarc", b"pass") not in results)
    failure = b"Authentication-Results: %s; dmarc=fail\r\n" % host if failed else b""
    return b"".join([failure, renamed, memoryview(mail)[len(headers) :]])
