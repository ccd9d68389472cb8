"""What the team did with each past ticket, in Triage's terms: a category, a priority and a team."""

import difflib
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from triage_cli.onboarding.history import PastTicket
from triage_cli.onboarding.topics import GROUP_NAME, Column, find_topics
from triage_schemas.base import Priority
from triage_shared.profile.examples import label_key
from triage_shared.text.tables import column_key

_PRIORITY_NAME = re.compile(r"(?:ticket_|case_)?(?:priority|urgency|severity)(?:_name)?")
_PRIORITIES: dict[str, Priority] = {
    **dict.fromkeys(
        ("urgent", "critical", "highest", "blocker", "emergency", "p0", "p1"), "urgent"
    ),
    **dict.fromkeys(("high", "major", "priority", "p2"), "high"),
    **dict.fromkeys(("normal", "medium", "moderate", "standard", "not_priority", "p3"), "normal"),
    **dict.fromkeys(("low", "lowest", "minor", "trivial", "p4", "p5"), "low"),
}
_FRESHDESK: dict[str, Priority] = {"1": "low", "2": "normal", "3": "high", "4": "urgent"}
_NO_GROUP = ("", "0", "no_group", "unassigned")
SPAM = ("spam", "junk", "oos", "out_of_scope")


@dataclass(frozen=True)
class Handled:
    """How agents handled a past ticket. A value that the export lacks is empty or None."""

    ticket: PastTicket
    label: str
    priority: Priority | None
    group: str  # The group's name is spelt as in the help desk.

    @property
    def team(self) -> str:
        key = column_key(self.group)[:60]
        return f"group_{key}" if key.isdigit() else key

    @property
    def spam(self) -> bool:
        columns = self.ticket.columns
        marks = [
            v for name in ("status", "tags", "labels", "folder") for v in columns.get(name, ())
        ]
        words = {word.strip().lower() for mark in marks for word in mark.split(",")}
        return columns.get("spam") == ("True",) or not words.isdisjoint(SPAM)


@dataclass(frozen=True)
class Handling:
    tickets: list[Handled]
    topics: Column | None
    candidates: list[Column]
    priority_column: str | None
    group_column: str | None
    merged: dict[str, str]  # This maps each misspelt label to its corrected form.


def _spellings(labels: Sequence[str]) -> tuple[dict[str, str], dict[str, str]]:
    """Finds each label's commonest spelling, and the labels that misspell a far commoner one."""
    variants: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for label in filter(None, labels):
        variants[label_key(label)][label] += 1
    usual = {key: counts.most_common(1)[0][0] for key, counts in variants.items()}
    common = [key for key, counts in variants.items() if counts.total() >= 8]
    slips = {}
    for key in (key for key, counts in variants.items() if counts.total() <= 2):
        alike = [name for name in common if re.findall(r"\d+", name) == re.findall(r"\d+", key)]
        if close := difflib.get_close_matches(key, alike, 1, 0.88):
            slips[usual[key]] = usual[close[0]]
            usual[key] = usual[close[0]]
    return {label: usual[key] for key in variants for label in variants[key]}, slips


def _priority(ticket: PastTicket, column: str | None) -> Priority | None:
    value = column_key("".join(ticket.columns.get(column or "", ())))
    # Only Freshdesk, recognised by its deadline columns, is known to number priorities upwards.
    if value.isdigit():
        return _FRESHDESK.get(value) if {"fr_due_by", "fr_escalated"} & {*ticket.columns} else None
    return next(
        (_PRIORITIES[w] for w in (value, *value.split("_")[::-1]) if w in _PRIORITIES), None
    )


def _column_named(pattern: re.Pattern[str], tickets: Sequence[PastTicket]) -> str | None:
    """Finds a column, preferring one of names to one of ids."""
    names = Counter(name for one in tickets for name in one.columns if pattern.fullmatch(name))
    return min(names, key=lambda name: (name.endswith("id"), -names[name]), default=None)


def read_handling(tickets: Sequence[PastTicket], label_column: str | None) -> Handling:
    topics, candidates = find_topics(tickets, label_column)
    labels = topics.labels if topics else [""] * len(tickets)
    spelt, merged = _spellings(labels)
    priority, group = (_column_named(name, tickets) for name in (_PRIORITY_NAME, GROUP_NAME))
    handled = []
    for ticket, label in zip(tickets, labels, strict=True):
        name = "".join(ticket.columns.get(group or "", ())[:1])
        name = "" if column_key(name) in _NO_GROUP else name
        handled.append(Handled(ticket, spelt.get(label, ""), _priority(ticket, priority), name))
    return Handling(handled, topics, candidates, priority, group, merged)
