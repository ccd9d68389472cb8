"""Extracts the details that an action needs from the mentions in a ticket's reading."""

import re
from dataclasses import dataclass
from functools import cached_property

from triage_schemas.reading import Mention, Reading, Role, Statement
from triage_shared.reader.sums import Sum, sums_in

SURE = 0.75  # A mention with a lower confidence than this is in doubt.


def words_of(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", text.casefold())


def overlap(one: str, other: str) -> bool:
    """Returns whether one phrase contains the words of the other, in order."""
    short, long = sorted((f" {' '.join(words_of(text))} " for text in (one, other)), key=len)
    return short in long


@dataclass(frozen=True)
class Details:
    """The address and the date are None unless the ticket clearly gives exactly one."""

    reading: Reading
    currency: str

    @cached_property
    def address(self) -> str | None:
        address = _unambiguous(self._runs("new_address"))
        whole = address and len(words_of(address)) > 2
        return address if whole else None

    @cached_property
    def date(self) -> str | None:
        """Returns the new date as the customer wrote it."""
        return _unambiguous(self._runs("new_date"))

    @cached_property
    def sums(self) -> list[Sum]:
        """Returns the distinct sums that the customer asks for."""
        asked = {
            (found.amount, found.currency): found
            for statement in self.reading.statements
            for found in sums_in(statement.text, self.currency)
            if any(m.role == "sum" and overlap(m.text, found.words) for m in statement.mentions)
        }
        return list(asked.values())

    def _runs(self, role: Role) -> list[tuple[str, float]]:
        """Returns each phrase with its likelihood, joining one that runs over several lines."""
        runs: list[list[Mention]] = []
        reached_the_end = False
        for statement in self.reading.statements:
            mentions = [mention for mention in statement.mentions if mention.role == role]
            if mentions and reached_the_end and mentions[0].start == 0:
                runs[-1].append(_spanning(statement, mentions))
            elif mentions:
                runs.append([_spanning(statement, mentions)])
            rest = mentions and statement.text[mentions[-1].start + len(mentions[-1].text) :]
            reached_the_end = bool(mentions) and not words_of(str(rest))
        return [(", ".join(m.text for m in run), _confidence(run)) for run in runs]


def _confidence(run: list[Mention]) -> float:
    """Returns the mean confidence, capped at the last line's, which may be a signature."""
    return min(sum(mention.confidence for mention in run) / len(run), run[-1].confidence)


def _spanning(statement: Statement, mentions: list[Mention]) -> Mention:
    """Merges a sentence's mentions into one, with no confidence if several words separate them."""
    first, last = mentions[0], mentions[-1]
    # A number just before an address is its house number.
    start = len(re.sub(r"(?<!\S)\d+\w?,? $", "", statement.text[: first.start]))
    start = start if first.role == "new_address" and not first.text[0].isdigit() else first.start
    text = statement.text[start : last.start + len(last.text)]
    between = len(words_of(text)) - sum(len(words_of(mention.text)) for mention in mentions)
    longest = max(mentions, key=lambda mention: len(mention.text))
    confidence = longest.confidence if between <= 2 else 0
    return first.model_copy(update={"text": text, "confidence": confidence, "start": start})


def _unambiguous(phrases: list[tuple[str, float]]) -> str | None:
    """Returns the longest phrase, if it is sure and the others only repeat a part of it."""
    if not phrases:
        return None
    longest, confidence = max(phrases, key=lambda phrase: len(phrase[0]))
    agreed = all(overlap(longest, text) for text, _ in phrases)
    return longest if agreed and confidence >= SURE else None
