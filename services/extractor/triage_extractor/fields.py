"""Finds the profile's fields in a message, each with where it stood."""

import re
import unicodedata
from collections.abc import Iterator

from triage_extractor.field_values import normalise
from triage_schemas.message import FieldValue, Message, Passage
from triage_shared.profile.model import Config, FieldSpec

_CONTEXT = 70
_MOST_VALUES = 200  # of one field; far more than it takes to show a conflict
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u2060\ufeff]")
_DASH = re.compile("[\u2010-\u2015\u2212]")


def _plain(text: str) -> str:
    """The text as it looks: no invisible characters, one kind of dash, space and digit."""
    if text.isascii():
        return text
    return _DASH.sub("-", _INVISIBLE.sub("", unicodedata.normalize("NFKC", text))).replace("’", "'")


def _find(spec: FieldSpec, text: str) -> Iterator[tuple[str, str, bool | None]]:
    """Each value with its words, and whether they confirm it (True) or rule it out (False)."""
    seen = set()
    for match in (m for p in (spec.pattern, spec.bare) if p for m in p.finditer(text)):
        start, end = match.span()
        around = f"{text[max(start - _CONTEXT, 0) : start]}§{text[end : end + _CONTEXT]}"
        verdict = None
        if spec.sure and spec.sure.search(around):
            verdict = True
        elif match.re is spec.bare:
            continue
        elif spec.reject and spec.reject.search(around):
            verdict = False
        if (value := normalise(spec, match)) and (value, verdict) not in seen:
            seen.add((value, verdict))
            yield value, " ".join(match[0].split()), verdict
            if len(seen) == _MOST_VALUES:
                return


def find_values(config: Config, message: Message) -> tuple[FieldValue, ...]:
    passages = (
        Passage(place="subject", text=message.subject),
        Passage(place="body", text=message.text),
        *message.passages,
    )
    texts = [(passage, _plain(passage.text)) for passage in passages]
    values = []
    for name, spec in config.fields.items():
        found = [
            (passage, *hit)
            for passage, text in texts
            if passage.place in spec.search or passage.place in spec.fallback
            for hit in _find(spec, text)
        ]
        ruled_out = {value for _, value, _, verdict in found if verdict is False}
        values += [
            FieldValue(
                name=name,
                value=value,
                place=passage.place,
                source=passage.name,
                quote=quote,
                sure=bool(verdict),
            )
            for passage, value, quote, verdict in found
            if value not in ruled_out or (verdict and passage.place != "subject")
        ]
    return tuple(values)
