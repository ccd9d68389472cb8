"""Finds the column of an export that says what each ticket is about.

A name does not settle it: Zendesk's Type is no topic, and a custom field may have only a number.
So each column is tried on the text. Tickets with similar words should have the same value in it.
"""

import math
import random
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer

from triage_cli.onboarding.history import PastTicket
from triage_shared.errors import UserError
from triage_shared.profile.examples import label_key
from triage_shared.text.tables import column_key

_PLAIN_NAMES = ("label", "category", "intent", "topic")
_TOPIC_NAME = re.compile(r"categor|topic|intent|reason|type|about|label|component|issue")
_TAGS_NAME = re.compile(r"tags|labels|keywords|component")
_OTHER_NAME = re.compile(
    r"(?:^|_)(?:status|state|priority|agent|assignee|owner|responder|requester|submitter|reporter"
    r"|creator|createdby|customer|primarycustomer|author|source|via|channel|url|time|date|at|to"
    r"|resolution|language|locale|satisfaction|rating|answer|full|spam)(?:_|$)(?!request)"
)
GROUP_NAME = re.compile(
    r"(?:ticket_|assigned_|assignment_|support_|custom_field_)?"
    r"(?:group|team|queue|department|mailbox|inbox)(?:_?name|_assignee_id|_?id)?"
)
# These are Zendesk's and Jira's built-in ticket types, which say nothing about the topic.
_KINDS = {"incident", "problem", "question", "task", "ticket", "bug", "story", "epic", "sub_task"}
_KINDS |= {"service_request", "change", "support", "email", "chat", "phone"}
_SAMPLE, _NEIGHBOURS, _MOST_VALUES = 1500, 3, 300
_TOO_FEW_TO_TRY = 50
_LEAST_LIFT, _LEAST_NAMED_LIFT = 0.15, 0.05


@dataclass(frozen=True)
class Column:
    name: str
    labels: list[str]  # There is one label for each ticket, and it may be empty.
    lift: float  # This runs from 0, if the words do not predict the value at all, to 1.
    of_tags: bool

    @property
    def counts(self) -> Counter[str]:
        return Counter(label_key(label) for label in self.labels if label)

    def __str__(self) -> str:
        some = [label[:30] for label, _ in Counter(filter(None, self.labels)).most_common(3)]
        return f"`{self.name}` ({len(self.counts)} values: {', '.join(some)}…)"


def _similar_pairs(tickets: Sequence[PastTicket]) -> list[tuple[int, int]]:
    """Pairs each ticket of a sample with the tickets whose words are most like its own."""
    tried = random.Random(0).sample(range(len(tickets)), min(len(tickets), _SAMPLE))
    words = HashingVectorizer(alternate_sign=False, binary=True, norm=None, stop_words="english")
    rows = TfidfTransformer().fit_transform(words.transform(tickets[n].text for n in tried))
    similar = (rows @ rows.T).toarray()
    np.fill_diagonal(similar, 0)
    nearest = np.argsort(-similar, axis=1)[:, :_NEIGHBOURS]
    return [(tried[a], tried[b]) for a, row in enumerate(nearest) for b in row if similar[a, b]]


def _lift(labels: Sequence[str], pairs: list[tuple[int, int]]) -> float:
    """Returns Cohen's kappa: how far similar tickets' labels agree beyond chance."""
    keys = [
        (label_key(labels[a]), label_key(labels[b])) for a, b in pairs if labels[a] and labels[b]
    ]
    if not keys:
        return 0
    firsts, seconds = (Counter(side) for side in zip(*keys, strict=True))
    chance = sum(count * seconds[key] for key, count in firsts.items()) / len(keys) ** 2
    return (sum(a == b for a, b in keys) / len(keys) - chance) / max(1 - chance, 1e-9)


def _best_tags(cells: list[tuple[str, ...]], pairs: list[tuple[int, int]]) -> list[str]:
    """Picks the tag that each ticket's words predict best, such as `refund` rather than `vip`."""
    counts = Counter(tag for tags in cells for tag in tags)
    tried = Counter(tag for a, _ in pairs for tag in cells[a])
    shared = Counter(tag for a, b in pairs for tag in {*cells[a]} & {*cells[b]})
    lift = {tag: shared[tag] / (tried[tag] + 5) - n / len(cells) for tag, n in counts.items()}
    return [max(tags, key=lift.__getitem__, default="") for tags in cells]


def _column(name: str, tickets: Sequence[PastTicket], pairs: list[tuple[int, int]]) -> Column:
    cells = [ticket.columns.get(name, ()) for ticket in tickets]
    if _TAGS_NAME.search(name):
        joined = "".join(value for cell in cells for value in cell)
        # Zendesk separates tags with spaces, and uses underscores inside them.
        gap = " " if "_" in joined and "," not in joined else ","
        cells = [tuple(filter(None, map(str.strip, gap.join(cell).split(gap)))) for cell in cells]
    of_tags = any(len(cell) > 1 for cell in cells)
    labels = _best_tags(cells, pairs) if of_tags else ["".join(cell) for cell in cells]
    return Column(name, labels, _lift(labels, pairs), of_tags)


def _may_be_topics(column: Column) -> bool:
    counts = column.counts
    repeats = len(counts) <= 20 or len(counts) <= min(counts.total() / 2, _MOST_VALUES)
    return len(counts) > 1 and repeats and counts.total() * 5 >= len(column.labels)


def _rank(column: Column) -> tuple[int, float] | None:
    """Ranks a column as the topic column, higher being likelier. None rules it out."""
    counts, named = column.counts, bool(_TOPIC_NAME.search(column.name))
    generic = sum(n for key, n in counts.items() if key in _KINDS) > 0.95 * counts.total()
    few = len(column.labels) < _TOO_FEW_TO_TRY
    worth = column.lift * counts.total() * math.log(len(counts))
    if generic and column.name not in _PLAIN_NAMES:
        return None
    if GROUP_NAME.fullmatch(column.name):
        return (1, worth) if column.lift >= _LEAST_LIFT and not few else None
    if named and not column.of_tags and (few or column.lift >= _LEAST_NAMED_LIFT):
        return 3, worth * (2 if column.name in _PLAIN_NAMES else 1)
    if column.lift >= _LEAST_LIFT and not few:
        return 2, worth * (0.5 if column.of_tags else 1)
    return (0, worth) if column.name in _PLAIN_NAMES else None


def find_topics(
    tickets: Sequence[PastTicket], asked: str | None
) -> tuple[Column | None, list[Column]]:
    """Returns the topic column, if any, and the other candidates. `asked` chooses it by name."""
    names = list(dict.fromkeys(name for ticket in tickets for name in ticket.columns))
    pairs = _similar_pairs(tickets)
    tried = [_column(name, tickets, pairs) for name in names if not _OTHER_NAME.search(name)]
    candidates = sorted(filter(_may_be_topics, tried), key=lambda column: -column.lift)
    given = column_key(asked) if asked else "label" if "label" in names else None
    if given is None:
        ranked = [(rank, column) for column in candidates if (rank := _rank(column))]
        chosen = max(ranked, key=lambda pair: pair[0])[1] if ranked else None
    elif name := next((name for name in (given, f"{given}_name") if name in names), None):
        chosen = _column(name, tickets, pairs)
    else:
        known = ", ".join(map(str, candidates)) or "none"
        raise UserError(f"no column named `{asked}` holds labels. The candidates are: {known}")
    return chosen, [column for column in candidates if not chosen or column.name != chosen.name]
