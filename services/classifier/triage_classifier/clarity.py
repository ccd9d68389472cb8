"""Tells whether the quick encoder's scores are so far from every threshold that they can stand."""

from triage_classifier.heads import Heads, softmax
from triage_classifier.requests import Asked
from triage_classifier.signals import Signals, lowest_threshold
from triage_classifier.tags import Tags
from triage_shared.profile.model import Config, Signal

_SHARE, _SENTENCE = 0.975, 0.9  # that the winning category needs, of the text and in a sentence
_RIVAL = 0.3  # from this score in a sentence, another category may be a second request
_LINE = 0.65  # the share that the best policy line needs
_MACHINE = 0.3
# How many times a signal's odds must lie below or above those of its threshold.
_BELOW, _ABOVE = 3.0, 4.0
_URGENT_BELOW, _URGENT_ABOVE = 10.0, 2.0

Band = tuple[int, float, float]  # a signal's column, and the scores between which it is in doubt


def _band(column: int, signal: Signal) -> Band:
    def moved(score: float, times: float) -> float:
        return score * times / (score * times + 1 - score)

    urgent = signal.priority == "urgent"
    below, above = (_URGENT_BELOW, _URGENT_ABOVE) if urgent else (_BELOW, _ABOVE)
    return column, moved(lowest_threshold(signal), 1 / below), moved(signal.threshold, above)


def _outside(bands: list[Band], tags: Tags) -> bool:
    return not any(low < tags.highest[column] < high for column, low, high in bands)


class Clarity:
    def __init__(self, config: Config, heads: Heads, signals: Signals) -> None:
        self._columns, self._citing = signals.columns, heads.citing.tolist()
        self._share = max(_SHARE, config.classifier.min_confidence + 0.05)
        self._urgent = [_band(self._columns[name], s) for name, s in signals.urgent.items()]
        self._others = {
            category: [
                _band(self._columns[name], signal)
                for name, signal in signals.all.items()
                if name not in signals.urgent and category in (signal.categories or [category])
            ]
            for category in config.categories
        }

    def of_urgency(self, tags: Tags) -> bool:
        return _outside(self._urgent, tags)

    def of_signals(self, tags: Tags, category: str) -> bool:
        return _outside(self._others[category], tags)

    def of_request(self, asked: Asked) -> bool:
        """Only the full encoder may find a second request, or a machine, whom nobody reads."""
        best, scored = self._columns[asked.category], asked.tags.highest
        asks = scored[: len(self._citing)]
        return (
            asked.confidence >= self._share
            and scored[best] >= _SENTENCE
            and sum(score >= _RIVAL for score in asks) == 1
            and scored[self._columns["machine"]] < _MACHINE
            and self.of_urgency(asked.tags)
            and self.of_signals(asked.tags, asked.category)
            and not (self._citing[best] and self._unsure_of_line(asked))
        )

    def _unsure_of_line(self, asked: Asked) -> bool:
        return not asked.line_scores.size or bool(softmax(asked.line_scores).max() < _LINE)
