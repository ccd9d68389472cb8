"""Finds danger in any business's mail, by the general reader and a floor of unmistakable words."""

import math
import re
from collections.abc import Collection, Iterator, Sequence

from triage_classifier.tags import mark
from triage_schemas.findings import Mark
from triage_schemas.reading import DANGERS, Danger
from triage_shared.reader.general import Scored, general_reader

# A ticket is as dangerous as its worst sentence. These are on the scale that `worst` gives.
URGENT, POSSIBLE = 0.5, 0.3
# From this score, a profile's own urgent signal needs less evidence, as the two agree.
HINT = 0.12
# Machine mail is plentiful and talks of every subject, so its danger must be plainer.
URGENT_FROM_A_MACHINE = 0.95

# These turn a sentence's log-odds into a ticket's. They were chosen on real reviews and on trades
# that the model was not trained on, where it is far surer of "no danger" than it should be.
_SHIFT, _FOREIGN_SHIFT = 2.3, 1.5
_INJURY_SHIFT = 1.5  # An injury is the worst kind to miss.
_PER_LENGTH = 0.75  # A long text has more chances to sound alarming.
_SHORT, _LONG = 150, 900  # Length counts between these numbers of characters.
# The likeliest few sentences are read again by themselves, unless their score is fainter than this.
_CANDIDATES, _FAINTEST = 3, 1e-3
_ALONE = 0.35  # This is the weight of that second reading.

# These hold even if the model fails. Any other wording is the model's to learn.
_FLOOR: dict[Danger, re.Pattern[str]] = {
    "fire": re.compile(
        r"\b(caught (on )?fire|burst into flames|gas leak|smell\w* (of |like )?gas|electrocuted"
        r"|sparking|(?-i:sparks))\b",
        re.I,
    ),
    "injury": re.compile(r"\b((not|stopped) breathing|overdosed?)\b", re.I),
    "violence": re.compile(r"\b(kill myself|suicidal)\b", re.I),
}


def by_words(sentences: Sequence[str], ignored: Collection[Danger]) -> Iterator[Mark]:
    for kind, words in _FLOOR.items():
        if kind not in ignored and (said := next(filter(words.search, sentences), None)):
            yield mark(kind, 1, said).model_copy(update={"by": "lexicon"})


def _log_odds(likelihood: float) -> float:
    held = min(max(float(likelihood), 1e-7), 1 - 1e-6)
    return math.log(held / (1 - held))


def worst(scored: Scored, ignored: Collection[Danger]) -> Mark:
    """Returns the sentence that is likeliest to report danger, marked with its likeliest kind."""
    sentences, kinds = scored.encoding.sentences, scored.danger(ignored)
    length = min(max(sum(map(len, sentences)), _SHORT), _LONG)
    marks = []
    for at in (-kinds.sum(axis=1)).argsort()[:_CANDIDATES].tolist():
        among = alone = kinds[at]
        foreign = scored.column("foreign")[at] == 1
        if len(sentences) > 1 and among.sum() > _FAINTEST and not foreign:
            # An ordinary request around a sentence can hide its danger, so it is also read alone.
            alone = general_reader().score([sentences[at]]).danger(ignored)[0]
        kind = DANGERS[int((among + alone).argmax())]
        odds = (1 - _ALONE) * _log_odds(among.sum()) + _ALONE * _log_odds(alone.sum())
        shift = (
            _SHIFT - _PER_LENGTH * math.log(length / _SHORT) + _INJURY_SHIFT * (kind == "injury")
        )
        odds += _FOREIGN_SHIFT if foreign else shift
        marks.append(mark(kind, 1 / (1 + math.exp(-odds)), sentences[at]))
    return max(marks, key=lambda found: found.score)
