"""Finds the profile's fields in a message, each with where it stood."""

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal

from triage_schemas.message import FieldValue, Message, Passage
from triage_shared.expressions import cents
from triage_shared.profile.model import Config, FieldSpec

_CONTEXT = 70
_MOST_VALUES = 200  # of one field; far more than it takes to show a conflict
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u2060\ufeff]")
_DASH = re.compile("[\u2010-\u2015\u2212]")
_NUMBER = re.compile(r"(\d[\d.,' ]*?)(?:[.,](\d{1,2}))?")


def _plain(text: str) -> str:
    """The text as it looks: no invisible characters, one kind of dash, space and digit."""
    if text.isascii():
        return text
    return _DASH.sub("-", _INVISIBLE.sub("", unicodedata.normalize("NFKC", text))).replace("’", "'")


def _normalise(spec: FieldSpec, match: re.Match[str]) -> str | None:
    raw = "".join(group for group in match.groups() if group) or match[0]
    if spec.kind == "identifier":
        return spec.format.replace("{}", "".join(raw.split()).upper())
    if not (number := _NUMBER.fullmatch(raw.strip())):
        return None
    whole = re.sub(r"\D", "", number[1])  # 1,234.50 and 1.234,50 are the same amount
    if len(whole) > 15:
        return None
    value = Decimal(f"{whole}.{number[2]}" if number[2] else whole)
    return str(cents(value) if spec.kind == "amount" else value)


def _find(name: str, spec: FieldSpec, passage: Passage) -> Iterator[FieldValue]:
    text, seen = _plain(passage.text), set()
    for match in spec.pattern.finditer(text) if spec.pattern else ():
        start, end = match.span()
        around = f"{text[max(start - _CONTEXT, 0) : start]}§{text[end : end + _CONTEXT]}"
        sure = bool(spec.sure and spec.sure.search(around))
        if not sure and spec.reject and spec.reject.search(around):
            continue
        if (value := _normalise(spec, match)) and (value, sure) not in seen:
            seen.add((value, sure))
            yield FieldValue(
                name=name,
                value=value,
                place=passage.place,
                source=passage.name,
                quote=" ".join(match[0].split()),
                sure=sure,
            )
            if len(seen) == _MOST_VALUES:
                return


def find_values(config: Config, message: Message) -> tuple[FieldValue, ...]:
    passages = (
        Passage(place="subject", text=message.subject),
        Passage(place="body", text=message.text),
        *message.passages,
    )
    return tuple(
        value
        for name, spec in config.fields.items()
        for passage in passages
        if passage.place in spec.search or passage.place in spec.fallback
        for value in _find(name, spec, passage)
    )
