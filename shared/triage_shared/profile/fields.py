"""Decides which of the extracted values really belong to each of a ticket's fields."""

from datetime import date, timedelta

from triage_schemas.findings import Mark
from triage_schemas.message import FieldValue
from triage_schemas.reading import Role
from triage_schemas.ticket import Ticket
from triage_shared.profile.model import Config, FieldSpec
from triage_shared.reader.details import SURE, overlap

# For each role that a field needs, this gives the role that rules a value out.
_RIVALS: dict[Role, Role] = {"own": "other", "sum": "other_sum"}
SUM_SURE = 0.6
_CONFIRMS = {"own": 0.95, "sum": SUM_SURE, "new_date": 0.5}
_RULES_OUT = {"own": 0.97, "sum": SURE, "new_date": 1}


def applies(spec: FieldSpec, category: str) -> bool:
    return not spec.categories or category in spec.categories


def settle_fields(config: Config, ticket: Ticket, category: str) -> dict[str, tuple[str, ...]]:
    """Returns each field's distinct values. A field with more than one has a conflict."""
    signals = ticket.classification.signals if ticket.classification else ()
    settled: dict[str, tuple[str, ...]] = dict.fromkeys(config.fields, ())
    for name, spec in config.fields.items():
        if spec.kind != "identifier" and not applies(spec, category):
            continue
        if spec.one_of:
            marks = [mark for mark in signals if mark.name in spec.one_of]
            if marks and applies(spec, category):
                settled[name] = (max(marks, key=lambda mark: mark.score).name,)
        elif values := _values(name, spec, ticket):
            found = [value.value for value in _counting(values, spec, category, signals)]
            if spec.kind == "date":
                today = config.local.today(ticket.received_at)
                found = [_with_year(text, today) for text in found]
            settled[name] = tuple(dict.fromkeys(found))
    return settled


def _values(name: str, spec: FieldSpec, ticket: Ticket) -> list[FieldValue]:
    """Returns the field's values, except those that the reader takes for something else."""
    values = [value for value in ticket.values if value.name == name]
    found = ticket.classification
    if not (values and spec.role and found and (reading := found.reading)):
        return values

    def likelihood(value: FieldValue, role: Role | None) -> float:
        quotes = [other.quote for other in values if other.value == value.value]
        mentions = reading.mentions(role) if role else ()
        about = (m for m in mentions if any(overlap(m.text, quote) for quote in quotes))
        return max((mention.confidence for mention in about), default=0)

    def is_kept(value: FieldValue) -> bool:
        """Outside `sure_only` categories, a lone identifier is taken to be the writer's own."""
        alone = len({other.value for other in values}) == 1
        return found.category not in spec.sure_only and (value.sure or alone)

    kept = []
    for value in values:
        rival = likelihood(value, _RIVALS.get(spec.role))
        if likelihood(value, spec.role) >= _CONFIRMS[spec.role]:
            kept.append(value.model_copy(update={"sure": True}))
        elif rival < _RULES_OUT[spec.role] or (spec.role == "own" and is_kept(value)):
            kept.append(value)
    return kept


def unconfirmed_sums(config: Config, ticket: Ticket, category: str) -> list[str]:
    """Returns the sums in the subject and body that are neither confirmed nor ruled out."""
    return [
        value.quote
        for name, spec in config.fields.items()
        if spec.role == "sum" and applies(spec, category)
        for value in _values(name, spec, ticket)
        if not value.sure and value.place in ("subject", "body")
    ]


def _counting(
    values: list[FieldValue], spec: FieldSpec, category: str, signals: tuple[Mark, ...]
) -> list[FieldValue]:
    if spec.kind != "identifier":  # A figure inside a prompt injection is not a request.
        ignored = [mark.sentence for mark in signals if mark.name == "injection"]
        values = [v for v in values if not any(v.quote in sentence for sentence in ignored)]
        values = [value for value in values if value.sure] or values
    if category in spec.sure_only:
        values = [value for value in values if value.sure and value.place != "subject"]
    return [value for value in values if value.place in spec.search] or values


def _with_year(text: str, today: date) -> str:
    """Gives a date such as `--12-31` the year that puts it from 3 months ago to 9 ahead."""
    if not text.startswith("--"):
        return text
    earliest = today - timedelta(days=91)
    year = earliest.year + (text[2:] < f"{earliest:%m-%d}")
    return f"{year}{text[1:]}"
