"""Settles which of the values that the extractor found a ticket really gives."""

from datetime import date, timedelta

from triage_schemas.ticket import Ticket
from triage_shared.profile.model import Config, FieldSpec


def applies(spec: FieldSpec, category: str) -> bool:
    return not spec.categories or category in spec.categories


def settle_fields(config: Config, ticket: Ticket, category: str) -> dict[str, tuple[str, ...]]:
    """Each field's distinct values. More than one is a conflict."""
    signals = ticket.classification.signals if ticket.classification else ()
    ignored = [mark.sentence for mark in signals if mark.name == "injection"]
    settled: dict[str, tuple[str, ...]] = {}
    for name, spec in config.fields.items():
        if spec.one_of:
            marks = [mark for mark in signals if mark.name in spec.one_of]
            given = marks and applies(spec, category)
            settled[name] = (max(marks, key=lambda mark: mark.score).name,) if given else ()
            continue
        values = [value for value in ticket.values if value.name == name]
        if spec.kind != "identifier":  # a figure in an instruction to software is no request
            values = [v for v in values if not any(v.quote in sentence for sentence in ignored)]
            values = [v for v in values if v.sure] or values if applies(spec, category) else []
        if category in spec.sure_only:
            values = [value for value in values if value.sure and value.place != "subject"]
        values = [value for value in values if value.place in spec.search] or values
        found = [value.value for value in values]
        if spec.kind == "date":
            found = [_with_year(text, ticket.received_at.date()) for text in found]
        settled[name] = tuple(dict.fromkeys(found))
    return settled


def _with_year(text: str, today: date) -> str:
    """A day that was given no year, as `--12-31`, is the one from 3 months ago to 9 ahead."""
    if not text.startswith("--"):
        return text
    earliest = today - timedelta(days=91)
    year = earliest.year + (text[2:] < f"{earliest:%m-%d}")
    return f"{year}{text[1:]}"
