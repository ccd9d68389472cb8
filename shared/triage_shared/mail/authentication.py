"""Reads the business's own mail server's verdict on a sender from Authentication-Results."""

import re
from collections.abc import Iterator
from typing import Literal

from triage_shared.mail.addresses import read_mailbox, related, within
from triage_shared.mail.headers import Headers

SenderAuth = Literal["pass", "fail"] | None

_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*+)"?')
_COMMENT = re.compile(r"\([^()]*+\)")
_RESULT = re.compile(r"\s*+(dmarc|dkim|spf)(?:/\d)?\s*+=\s*+(\w+)")
_DMARC_FAIL = re.compile(r"(?:^|;)\s*+dmarc(?:/\d)?\s*+=\s*+fail\b")
_DOMAIN = re.compile(r"\b(?:header\.(?:from|d|i)|smtp\.mailfrom)\s?=\s?(?:[^\s@]*+@)?([\w.-]+)")
_BY = re.compile(r"(?:^|\s)by\s+([\w.-]+)")
# Microsoft 365 receives at the first host, and puts the second name or none in its field.
_MICROSOFT = ("protection.outlook.com", "mx.microsoft.com")


def _plain(value: str) -> str:
    """Removes comments and quoted punctuation, because a sender controls the text in both."""
    value = _QUOTED.sub(lambda quoted: re.sub(r"[^\w.@-]", "", quoted[1]), value[:8000].lower())
    for _ in range(3):  # Comments can be nested.
        value = _COMMENT.sub(" ", value)
    return value


def _received_by(value: str, host: str) -> bool:
    by = _BY.search(_plain(value))
    return bool(by and within(by[1], [host]))


def _author(results: str) -> str:
    """Returns the server that the field names as its writer, or an empty string."""
    words = [] if _RESULT.match(results) else results.partition(";")[0].split()
    return words[0] if words else ""


def _own_results(headers: Headers, host: str) -> Iterator[str]:
    """Yields the host's fields from the top. Any below an earlier hop may be forged."""
    reached = False
    for name, value in headers.fields:
        if name == "received":
            ours = _received_by(value, host)
            if reached and not ours:
                break
            reached = ours
        elif name == "authentication-results" and _author(results := _plain(value)) == host:
            yield results


def _microsoft_results(headers: Headers) -> Iterator[str]:
    """Yields Microsoft's fields, which stand above the hop that took the mail in.

    What stands below that hop came in with the message. With no such hop, only a failure counts.
    """
    above: list[str] = []
    for name, value in headers.fields:
        if name == "received" and _received_by(value, _MICROSOFT[0]):
            yield from above
            return
        if name == "authentication-results" and _author(results := _plain(value)) in (
            "",
            *_MICROSOFT,
        ):
            above.append(results)
    yield from filter(_DMARC_FAIL.search, above)


def evaluate_results(results: str, domain: str) -> SenderAuth:
    """DMARC decides. Without it, a DKIM or SPF pass counts only for the sender's own domain."""
    checks: set[tuple[str, str]] = set()
    for clause in _plain(results).split(";"):
        if result := _RESULT.match(clause):
            named = _DOMAIN.findall(clause)
            aligned = any(related(one, domain) for one in named) if named else result[1] == "dmarc"
            if aligned or result[2] != "pass":
                checks.add((result[1], result[2]))
    if ("dmarc", "fail") in checks:
        return "fail"
    if any(outcome == "pass" for _, outcome in checks):
        return "pass"
    return "fail" if any(outcome in ("fail", "hardfail") for _, outcome in checks) else None


def authenticate(headers: Headers, host: str | None) -> SenderAuth:
    """Returns the verdict of `host` on the address in From."""
    if "authentication-results" not in headers:
        return None
    # A failure needs less proof, because forging one only sends that mail to a person.
    topmost = _plain(headers["authentication-results"])
    if _DMARC_FAIL.search(topmost) and (not host or _author(topmost) in ("", *_MICROSOFT)):
        return "fail"
    if not host:
        return None
    host, domain = host.lower(), read_mailbox(headers.all("from")).domain
    # Each of a server's filters may write its own field. Only the topmost cannot be forged.
    fields = list(
        _microsoft_results(headers) if host in _MICROSOFT else _own_results(headers, host)
    )
    verdicts = [evaluate_results(results, domain) for results in fields]
    if any(map(_DMARC_FAIL.search, fields)) or next(filter(None, verdicts), None) == "fail":
        return "fail"
    return verdicts[0] if verdicts else None
