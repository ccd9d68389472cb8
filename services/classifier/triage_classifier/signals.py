"""Raises a profile's signals: by its lexicon, or by the learned score of any sentence."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from triage_classifier.heads import tag_names
from triage_classifier.reading import Floats
from triage_schemas.findings import Mark
from triage_shared.profile.model import Config, Signal

_HINTED = 0.4  # a hint cuts the threshold to this share
_LONGEST_QUOTE = 300
_BUILT_IN = {"injection": Signal(threshold=0.7)}


def mark(name: str, score: float, sentence: str) -> Mark:
    return Mark(name=name, score=round(float(score), 3), sentence=sentence[:_LONGEST_QUOTE])


def has(pattern: re.Pattern[str] | None, signal: Signal, sentence: str) -> bool:
    if not pattern:
        return False
    plain = sentence.replace("’", "'")
    return bool(pattern.search(signal.harmless.sub(" ", plain) if signal.harmless else plain))


class Signals:
    def __init__(self, config: Config, taught: Sequence[bool]) -> None:
        self.all = _BUILT_IN | config.signals
        self.urgent = {name: s for name, s in self.all.items() if s.priority == "urgent"}
        self.columns = {name: n for n, name in enumerate(tag_names(config))}
        self._taught = {name: taught[n] for name, n in self.columns.items()}

    def by_words(self, signals: dict[str, Signal], sentences: Sequence[str]) -> Iterator[Mark]:
        """Hints count too where no example teaches the signal: nothing shows them harmless."""
        for name, signal in signals.items():
            for pattern in (signal.words, None if self._taught[name] else signal.hints):
                if said := pattern and next(
                    (s for s in sentences if has(pattern, signal, s)), None
                ):
                    yield mark(name, 1, said).model_copy(update={"by": "lexicon"})
                    break

    def by_model(
        self, signals: dict[str, Signal], sentences: Sequence[str], scores: Floats
    ) -> Iterator[Mark]:
        highest = scores.max(axis=0).tolist()
        for name, signal in signals.items():
            column = self.columns[name]
            if highest[column] >= signal.threshold * (_HINTED if signal.hints else 1):
                for place in np.argsort(-scores[:, column]):
                    score, sentence = scores[place, column], sentences[place]
                    if score < signal.threshold * _HINTED:
                        break
                    if score >= signal.threshold or has(signal.hints, signal, sentence):
                        yield mark(name, score, sentence)
                        break

    def hinted(self, sentence: str) -> bool:
        return any(has(signal.hints, signal, sentence) for signal in self.urgent.values())
