"""Works out what a text asks for: its category, any second request, and how sure that is."""

from dataclasses import dataclass

import numpy as np

from triage_classifier.heads import Heads, focus, linear, sigmoid, softmax
from triage_classifier.reading import Floats, Reading
from triage_classifier.signals import mark
from triage_schemas.findings import Mark
from triage_shared.profile import Profile

_PULL, _URGENT_PULL = 0.6, 0.25
# A request is stated by a sentence's score together with its share of the whole text's.
_LIKELY, _LIKELY_SHARE, _PLAIN, _PLAIN_SHARE = 0.8, 0.12, 0.99, 0.02
_UNASKED, _UNSURE, _PLAIN_ASIDE = 0.1, 0.7, 0.95
_NEIGHBOURS = 0.4  # the weight of the nearest examples' labels, beside the head
_SURE_SENTENCE, _FAMILIAR, _STRANGE = 0.85, 0.55, 0.3


@dataclass(frozen=True)
class Asked:
    reading: Reading
    tags: Floats  # sentence by tag
    vector: Floats
    line_scores: Floats
    requests: tuple[Mark, ...]  # the winner first
    confidence: float
    strange: bool = False  # like no example

    @property
    def category(self) -> str:
        return self.requests[0].name


class Requests:
    def __init__(self, profile: Profile, heads: Heads) -> None:
        self._heads, self._names = heads, list(profile.config.categories)
        self._fallback = profile.config.classifier.fallback_category
        self._count = len(self._names)
        self.marked = bool(heads.taught_tags[: self._count].all())
        # A signal's score is drawn towards the whole text's, but urgency can stand in one aside.
        signals = profile.config.signals.values()
        taught = heads.vector_weights[-1, self._count : self._count + len(signals)] != 0
        pull = [_URGENT_PULL if signal.priority == "urgent" else _PULL for signal in signals]
        self._by_text = np.array(pull, np.float32) * taught

    def of(self, reading: Reading) -> Asked:
        tags = linear(reading.vectors, self._heads.tag_weights)
        vector = focus(reading, sigmoid(tags[:, : self._count]) if self.marked else None)
        scores = self._heads.text_scores(vector, " ".join(reading.sentences), reading.tokens)
        split = self._count + len(self._by_text)
        shares, lines = softmax(scores[: self._count]), scores[split:]
        signals = tags[:, tags.shape[1] - len(self._by_text) :]
        signals += self._by_text * (scores[self._count : split] - signals.max(axis=0))
        tags = sigmoid(tags)
        if self.marked:
            return Asked(reading, tags, vector, lines, *self._by_marks(reading, tags, shares))
        return Asked(reading, tags, vector, lines, *self._by_labels(reading, vector, shares))

    def with_aside(self, asked: Asked, aside: Asked | None) -> tuple[Mark, ...]:
        """The text's requests, and the aside's if it plainly makes another."""
        if not aside or min(aside.confidence, aside.requests[0].score) < _PLAIN_ASIDE:
            return asked.requests
        both = {found.name: found for found in (aside.requests[0], *asked.requests)}
        if self._fallback in both:
            return asked.requests
        return tuple(both[name] for name in self._names if name in both)

    def _marks(self, reading: Reading, scores: Floats, found: list[int]) -> tuple[Mark, ...]:
        return tuple(
            mark(self._names[n], scores[:, n].max(), reading.sentences[int(scores[:, n].argmax())])
            for n in found
        )

    def _by_marks(
        self, reading: Reading, tags: Floats, shares: Floats
    ) -> tuple[tuple[Mark, ...], float]:
        asks, best = tags[:, : self._count], int(shares.argmax())
        highest = asks.max(axis=0)
        if self._fallback and highest[best] < _UNASKED and shares[best] < _UNSURE:
            best = self._names.index(self._fallback)
        stated = shares >= np.where(highest >= _PLAIN, _PLAIN_SHARE, _LIKELY_SHARE)
        stated &= highest >= _LIKELY
        found = [n for n in np.flatnonzero(stated).tolist() if self._names[n] != self._fallback]
        if len(found) < 2:
            found = [best]
        return self._marks(reading, asks, found), float(shares[found].sum())

    def _by_labels(
        self, reading: Reading, vector: Floats, shares: Floats
    ) -> tuple[tuple[Mark, ...], float, bool]:
        """With only whole texts labelled, each sentence is scored as a text, to see past filler."""
        heads = self._heads
        vectors = np.vstack([reading.vectors, vector]) if len(reading.tokens) > 1 else vector[None]
        similar = vectors @ heads.example_vectors.T
        nearness = similar.max(axis=1).clip(0, 1)
        neighbours = np.bincount(heads.example_labels, softmax(similar[-1] * 50), self._count)
        shares = softmax(np.log(shares + 1e-9) + _NEIGHBOURS * np.log(neighbours + 1e-4))
        each = shares[None]
        found = []
        if len(reading.sentences) > 1:
            parts = zip(vectors, reading.sentences, reading.tokens, strict=False)
            each = softmax(
                np.stack([heads.text_scores(v, s, [t])[: self._count] for v, s, t in parts])
            )
            votes = (np.append(each.max(axis=1), shares.max()) * nearness) ** 3
            votes[-1] *= 2
            shares = votes @ np.vstack([each, shares]) / max(votes.sum(), 1e-9)
            sure = (each.max(axis=1) >= _SURE_SENTENCE) & (nearness[:-1] >= _FAMILIAR)
            found = [
                n for n in each.argmax(axis=1)[sure].tolist() if self._names[n] != self._fallback
            ]
        found = list(dict.fromkeys([int(shares.argmax()), *found]))
        confidence = shares[found].sum() * min(nearness.max() / _FAMILIAR, 1)
        return self._marks(reading, each, found), float(confidence), bool(nearness.max() < _STRANGE)
