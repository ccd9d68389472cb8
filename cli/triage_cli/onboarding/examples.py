"""Chooses the past tickets that a profile learns from, and masks them."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from triage_cli.masking import example_text, mask_personal, without_references
from triage_cli.onboarding.handling import SPAM, Handled, Handling
from triage_shared.errors import UserError
from triage_shared.profile.examples import label_key

ONLY_CATEGORY = "general"
URGENT_SIGNAL = "own_emergency"  # The starter profile defines this signal.
CATCH_ALLS = ("other", "others", "unknown", "misc", "miscellaneous", "uncategorized", *SPAM)

# These keep learning within a few minutes and 1 GB.
_MOST_EXAMPLES, _MOST_CHARACTERS = 20_000, 4_000_000
_MANY = 100  # With this many tickets, a label that is used only once is dropped.

# For each cause, this lists where the tickets are in the export.
LeftOut = defaultdict[str, list[str]]


def _cause(one: Handled, labelled: bool, seen: set[tuple[str, str]]) -> str | None:
    identity = " ".join(one.ticket.text.lower().split()), one.label
    if not identity[0]:
        return "with no text"
    if (one.spam or one.ticket.automated) and label_key(one.label) not in CATCH_ALLS:
        return "marked as spam" if one.spam else "written by a machine"
    if labelled and not one.label:
        return "with no label"
    if identity in seen:
        return "repeating an earlier ticket"
    seen.add(identity)
    return None


def _within_limits(tickets: list[Handled], left_out: LeftOut) -> list[Handled]:
    """Takes tickets from each category in turn, last first, so that small categories keep all."""
    turns: Counter[str] = Counter()
    order = []
    for number, one in reversed(list(enumerate(tickets))):
        turns[one.label] += 1
        order.append((turns[one.label], number))
    kept, room = set[int](), _MOST_CHARACTERS
    for _, number in sorted(order):
        room -= len(tickets[number].ticket.text)
        if room >= 0 and len(kept) < _MOST_EXAMPLES:
            kept.add(number)
        else:
            cause = "in large categories, beyond what can be learned in a few minutes"
            left_out[cause].append(tickets[number].ticket.place)
    return [one for number, one in enumerate(tickets) if number in kept]


def choose_examples(handling: Handling, left_out: LeftOut) -> list[Handled]:
    """Chooses the examples. Doubtful labels stay, or useful, unusual examples would go too."""
    seen: set[tuple[str, str]] = set()
    usable = []
    for one in handling.tickets:
        if cause := _cause(one, bool(handling.topics), seen):
            left_out[cause].append(one.ticket.place)
        else:
            usable.append(replace(one, label=one.label or ONLY_CATEGORY))
    counts = Counter(one.label for one in usable)
    if handling.topics:
        column = handling.topics.name
        if len(counts) < 2:
            raise UserError(f"it takes at least two different labels; `{column}` has {len(counts)}")
        if len(counts) > 20 and len(counts) > len(usable) / 2:
            raise UserError(f"{len(counts):,} labels in {len(usable):,} rows are no categories")
    lone = {label for label, count in counts.items() if count == 1 and len(usable) >= _MANY}
    for one in (one for one in usable if one.label in lone):
        left_out["with a label that no other ticket has"].append(
            f"{one.ticket.place} ({one.label})"
        )
    return _within_limits([one for one in usable if one.label not in lone], left_out)


def example_rows(examples: Sequence[Handled], urgency: bool) -> list[dict[str, str]]:
    """Returns the rows of `examples/tickets.csv`. `urgency` adds the urgent signal's column."""
    said = Counter(w for one in examples for w in {*re.findall(r"\b[a-z]+\b", one.ticket.text)})
    common = {word for word, count in said.items() if count >= 3}
    replied = any(one.ticket.reply for one in examples)
    spam = any(label_key(one.label) in SPAM for one in examples)
    rows = []
    for one in examples:
        names, parts = one.ticket.names, filter(None, (one.ticket.subject, one.ticket.body))
        text = "\n".join(example_text(part, names, common) for part in parts)
        row = {"text": text, "label": one.label}
        if urgency:
            row[URGENT_SIGNAL] = str(int(one.priority == "urgent")) if one.priority else ""
        if spam:  # Otherwise every ticket of the fallback category would count as vague.
            row["out_of_scope"] = str(int(label_key(one.label) in SPAM))
        if replied:
            row["reply"] = without_references(mask_personal(one.ticket.reply, names, common))
        rows.append(row)
    return rows
