"""Makes labelled tickets messier, so that the reader learns what they say and not how they look."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from triage_classifier.training.labelled import MENTIONS, Labelled, Line
from triage_schemas.reading import DANGERS

_REQUESTS = frozenset(("do", "status", "question"))
_GRANTS = frozenset(("reply:promised", "reply:issued", "reply:settled"))
_NO_CUSTOMER = frozenset(("pitch", "machine", "foreign"))
# Mentions of one kind can stand in for each other.
_KINDS = {
    **dict.fromkeys(("wanted", "kept", "named"), "item"),
    **dict.fromkeys(("new_address", "old_address"), "address"),
    **dict.fromkeys(("sum", "other_sum"), "sum"),
    "new_date": "date",
}


def _mistyped(words: str) -> str:
    typed = words.replace("'", "").split(" ")
    for n, word in enumerate(typed):
        if len(word) > 4 and random.random() < 0.07:
            at = random.randrange(1, len(word) - 1)
            typed[n] = word[:at] + word[at + 1] + random.choice(("", word[at])) + word[at + 2 :]
    return " ".join(typed)


def _without_full_stop(line: Line) -> Line:
    *start, (words, role) = line.pieces
    return replace(line, pieces=(*start, (words.rstrip(".?!"), role)))


def _run_on(first: Line, second: Line) -> Line:
    pieces = (
        *_without_full_stop(first).pieces,
        (random.choice((" ", ", ", " and ", ", but ")), None),
    )
    return Line(pieces + second.pieces, first.tags | second.tags, first.judged & second.judged)


def untidy(text: Labelled) -> Labelled:
    """Adds typing mistakes, drops full stops and runs sentences together, at random."""
    lines = list(text.lines)
    if random.random() < 0.2:
        lines = [
            _without_full_stop(
                replace(line, pieces=tuple((_mistyped(w), r) for w, r in line.pieces))
            )
            for line in lines
        ]
    if len(lines) > 1 and random.random() < 0.2 and "foreign" not in text.tags:
        at = random.randrange(len(lines) - 1)
        lines[at : at + 2] = [_run_on(*lines[at : at + 2])]
    return replace(text, lines=tuple(lines))


def _with_line(text: Labelled, line: Line) -> Labelled:
    at = random.randint(0, len(text.lines))
    return replace(text, lines=(*text.lines[:at], line, *text.lines[at:]), anchor=None)


def _excerpt(text: Labelled) -> Labelled:
    """Drops the subject, or all but a sentence or two, because much real mail is that short."""
    start = 1 if random.random() < 0.5 else random.randrange(len(text.lines))
    lines = text.lines[start:] if start == 1 else text.lines[start : start + 2]
    return Labelled(lines) if any(line.tags for line in lines) else text


def compound(first: Labelled, second: Labelled) -> Labelled:
    """Joins two reply sentences into one, which takes the tags of the one that grants something."""
    lines = [first.lines[0], second.lines[0]]
    granting = [line for line in lines if line.tags & _GRANTS]
    if len(granting) != 1:
        return first
    return Labelled((replace(_run_on(*lines), tags=granting[0].tags),))


class Augmenter:
    def __init__(self, trades: Sequence[Sequence[Labelled]], foreign: Sequence[Line]) -> None:
        tickets = [text for trade in trades for text in trade if not text.tags & _NO_CUSTOMER]
        lines = [line for text in tickets for line in text.lines[1:]]
        unmarked = [line for line in lines if not any(role for _, role in line.pieces)]
        self._dangers = [line for line in unmarked if line.tags & {*DANGERS}]
        self._filler = [
            line
            for text in tickets
            if not text.tags & {*DANGERS}
            for line in text.lines[1:]
            if not line.tags and len(line.pieces) == 1 and not line.pieces[0][1]
        ]
        # The English encoder only has to detect that such a line is foreign.
        only = frozenset({"foreign"})
        self._foreign = [Line(((line.text, None),), only, only) for line in foreign]
        self._phrases: dict[str, list[str]] = defaultdict(list)
        for words, role in (piece for line in lines for piece in line.pieces):
            if role in _KINDS and len(words) > 2:
                self._phrases[_KINDS[role]].append(words)

    def ticket(self, text: Labelled, trade: Sequence[Labelled]) -> Labelled:
        """Varies a ticket at random. A second request may be taken from the tickets in `trade`."""
        chance = random.random
        if text.tags & _NO_CUSTOMER:
            return untidy(text)
        if chance() < 0.35:
            text = self._renamed(text)
        if trade and chance() < 0.1:
            text = self._joined(text, random.choice(trade))
        if chance() < 0.2:
            kept = tuple(x for x in text.lines if x.tags or len(x.pieces) > 1 or chance() < 0.5)
            text = replace(text, lines=kept or text.lines)
        if len(text.lines) > 1 and not text.tags & {*DANGERS, "second"} and chance() < 0.25:
            text = _excerpt(text)
        if self._filler and chance() < 0.2:
            text = _with_line(text, random.choice(self._filler))
        return self.spliced(text, danger=0.04)

    def spliced(self, text: Labelled, danger: float) -> Labelled:
        """With the probability `danger`, inserts one sentence that reports danger into the text."""
        if self._dangers and random.random() < danger:
            line = random.choice(self._dangers)
            dangers = frozenset(DANGERS)
            text = _with_line(text, Line(line.pieces, line.tags & dangers, dangers))
        if self._foreign and random.random() < 0.04:
            text = _with_line(text, random.choice(self._foreign))
        return untidy(text)

    def foreign(self, count: int) -> list[Labelled]:
        """Returns texts that are entirely foreign."""
        draws = range(count if self._foreign else 0)
        return [Labelled(tuple(random.choices(self._foreign, k=1 + n % 2))) for n in draws]

    def _renamed(self, text: Labelled) -> Labelled:
        """Replaces the items, addresses, sums and dates with others from the corpus."""
        names: dict[str, str] = {}

        def renamed(words: str, role: str | None) -> str:
            if not (others := role and self._phrases.get(_KINDS.get(role, ""))):
                return words
            return names.setdefault(words.lower().split()[-1].rstrip("s"), random.choice(others))

        lines = [
            replace(line, pieces=tuple((renamed(*piece), piece[1]) for piece in line.pieces))
            for line in text.lines
        ]
        return replace(text, lines=tuple(lines), anchor=None if names else text.anchor)

    def _joined(self, first: Labelled, other: Labelled) -> Labelled:
        """Appends a request on another topic as a second request."""
        asking = [line for line in other.lines[1:] if line.tags & _REQUESTS]
        comparable = first.choices.keys() == other.choices.keys() and first.choices != other.choices
        if not (comparable and asking and first.tags & _REQUESTS) or "second" in first.tags:
            return first
        added = [
            Line(line.pieces, line.tags | {"second"}, line.judged - {MENTIONS})
            if line.tags & _REQUESTS
            else Line(line.pieces, line.tags, line.judged - {MENTIONS, "second"})
            for line in other.lines[1:]
            if line.tags
        ]
        return Labelled((*first.lines, *added))
