"""The verdict of the business's own mail server on a sender, from Authentication-Results."""

import re
from collections.abc import Iterator
from typing import Literal

from triage_extractor.addresses import related, within
from triage_extractor.headers import Headers

Verdict = Literal["pass", "fail"] | None

_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*+)"?')
_COMMENT = re.compile(r"\([^()]*+\)")
_RESULT = re.compile(r"\s*+(dmarc|dkim|spf)(?:/\d)?\s*+=\s*+(\w+)")
_DMARC_FAIL = re.compile(r"(?:^|;)\s*+dmarc(?:/\d)?\s*+=\s*+fail\b")
_DOMAIN = re.compile(r"\b(?:header\.(?:from|d|i)|smtp\.mailfrom)\s?=\s?(?:[^\s@]*+@)?([\w.-]+)")
_BY = re.compile(r"(?:^|\s)by\s+([\w.-]+)")
_MICROSOFT = "protection.outlook.com"  # leaves its own name out of the field


def _plain(value: str) -> str:
    """Without comments, or punctuation in quotes: a sender's own words can stand in both."""
    value = _QUOTED.sub(lambda quoted: re.sub(r"[^\w.@-]", "", quoted[1]), value[:8000].lower())
    for _ in range(3):  # comments nest
        value = _COMMENT.sub(" ", value)
    return value


def _own_results(headers: Headers, host: str) -> Iterator[str]:
    """The host's fields, topmost first. One below an earlier hop came in with the message."""
    reached = False
    for name, value in headers.fields:
        if name == "received":
            by = _BY.search(_plain(value))
            ours = bool(by and within(by[1], [host]))
            if reached and not ours:
                break
            reached = ours
        elif name == "authentication-results":
            results = _plain(value)
            author = results.partition(";")[0].split()[:1]
            if author == [host] or (host == _MICROSOFT and reached and _RESULT.match(results)):
                yield results


def judge(results: str, domain: str) -> Verdict:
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


def authenticate(headers: Headers, host: str | None, domain: str) -> Verdict:
    if not (host and "authentication-results" in headers):
        return None
    # Each of a server's filters may write its own. Only the topmost is surely not forged.
    fields = list(_own_results(headers, host.lower()))
    verdicts = [judge(results, domain) for results in fields]
    if any(map(_DMARC_FAIL.search, fields)) or next(filter(None, verdicts), None) == "fail":
        return "fail"
    return verdicts[0] if verdicts else None
