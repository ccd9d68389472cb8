"""Classifies one message."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from triage_classifier.answers import Retriever
from triage_classifier.conclusion import NO_REQUEST, conclude
from triage_classifier.heads import Heads, tag_names, tag_scores
from triage_classifier.language import Vocabulary
from triage_classifier.reading import Encoder
from triage_classifier.requests import Asked, Requests
from triage_classifier.signals import Signals, mark
from triage_schemas.findings import Classification, Mark
from triage_schemas.message import Message
from triage_shared.profile import Profile
from triage_shared.sentences import split_sentences

_REQUEST_CHARACTERS = 6_000  # read from each end of a long text, to find what it asks
_MODEL_CHARACTERS = 300_000  # read by the model for hazards; the lexicon reads everything
_SURELY_MACHINE = 0.8
_MACHINE_WORDS = re.compile(
    r"unsubscribe|opt[ -]out|out of (the )?office|automat(ic|ed)|auto-?(reply|generated)"
    r"|do not reply|(not|un) ?monitored|undeliver|could not be delivered|delivery (has )?fail"
    r"|no-?reply@|mailer-daemon@|(view|read) (this|it) in (a|your) browser"
    r"|(email|your) preferences",
    re.IGNORECASE,
)
_TURN = re.compile(
    r"\W*(and|also|plus|oh|separate\w*|second\w*|p\.?s|btw|by the way|incidentally|unrelated"
    r"|while (i|you|we)|(another|one more|one other|the other) (thing|matter)"
    r"|on an?(other)? \w+ note|lastly|finally|[2-9](?=[.)]))\b",
    re.IGNORECASE,
)
_SURE_ASIDE, _SURE_KIND = 0.9, 0.2
_REPLY_TAGS = re.compile(r"^(?:(?:re|fwd?|aw|wg|sv)\s*:\s*)+", re.IGNORECASE)


def _sentences(message: Message) -> tuple[list[str], list[str]]:
    """The sender's own words, and those of what they attached or forwarded."""
    own = split_sentences(_REPLY_TAGS.sub("", message.subject)) + split_sentences(message.text)
    passages = (passage.text for passage in message.passages if passage.place != "quoted")
    attached = [sentence for text in passages for sentence in split_sentences(text)]
    return list(dict.fromkeys(own)), list(dict.fromkeys(attached))


def _first(sentences: Sequence[str], characters: int) -> list[str]:
    left = characters
    return [sentence for sentence in sentences if (left := left - len(sentence)) >= 0]


def _ends(sentences: Sequence[str]) -> list[str]:
    start = _first(sentences, _REQUEST_CHARACTERS)
    return start + _first(sentences[len(start) :][::-1], _REQUEST_CHARACTERS)[::-1]


class Classifier:
    def __init__(self, profile: Profile, encoder: Encoder, heads: Heads) -> None:
        config = self._config = profile.config
        self._profile, self._encoder, self._heads = profile, encoder, heads
        self._requests, self._retriever = Requests(profile, heads), Retriever(profile, heads)
        self._signals = Signals(config, heads.taught_tags.tolist())
        self._untaught = Signals(config, [False] * len(heads.taught_tags))
        self._columns = {name: n for n, name in enumerate(tag_names(config))}
        self._fallback = config.classifier.fallback_category
        self._vocabulary = Vocabulary(heads.words.tolist(), encoder.tokens)
        self._reads_urgency = any(heads.taught_tags[self._columns[n]] for n in self._signals.urgent)

    def classify(self, message: Message) -> Classification:
        own, attached = _sentences(message)
        asked = self._requests.of(self._encoder.read(_ends(own)))
        if attached and self._points_elsewhere(asked):
            whole = self._requests.of(self._encoder.read(_ends(own + attached)))
            asked = asked if whole.category == self._fallback != asked.category else whole
        seen = set(asked.reading.sentences)
        rest = [sentence for sentence in own + attached if sentence not in seen]
        unread = self._unreadable(asked.reading.sentences)
        doubts = [f"The model cannot read “{unread[0][:200]}”"] if unread else []
        if sum(map(len, own)) > 2 * _REQUEST_CHARACTERS or sum(map(len, rest)) > _MODEL_CHARACTERS:
            doubts.append("The text is too long to be sure that no request was missed.")

        aside = self._aside(asked)
        raised, requests = self._raised(asked, aside, rest), self._requests.with_aside(asked, aside)
        kinds = (
            [] if sum(map(len, unread)) * 2 > sum(map(len, seen)) else self._kinds(asked, message)
        )
        if kinds and kinds[0].name != "vague" and not self._overrides(kinds[0], raised):
            raised = {}  # a pitch for fire alarms is no fire
        elif any(name in self._signals.urgent for name in raised):
            kinds = [kind for kind in kinds if kind.name == "vague"]
        urgent = any(name in self._signals.urgent for name in raised)
        base = Classification(
            category=asked.category,
            confidence=round(min(asked.confidence, 1), 3),
            priority="low",
            doubts=tuple(doubts),
            answers=self._retriever.answers(asked.vector, asked.line_scores, urgent),
        )
        return conclude(self._config, base, requests, [*kinds, *raised.values()])

    def of_machine(self) -> Classification:
        category = self._profile.fallback_category
        return Classification(category=category, confidence=1, priority="low", in_scope=False)

    def by_lexicon(self, message: Message) -> Classification:
        """What can be said when the model has failed: whether any word or hint is urgent."""
        own, attached = _sentences(message)
        marks = tuple(self._untaught.by_words(self._untaught.urgent, own + attached))
        priority = "urgent" if marks else "normal"
        category = self._profile.fallback_category
        return Classification(category=category, confidence=0, priority=priority, signals=marks)

    def _unreadable(self, sentences: Sequence[str]) -> list[str]:
        any_language = self._config.classifier.encoder == "multilingual"
        return [] if any_language else self._vocabulary.unreadable(sentences)

    def _points_elsewhere(self, asked: Asked) -> bool:
        """Whether the text leaves it to its attachments to say what is wanted."""
        unsure = asked.confidence < 0.9 or asked.requests[0].score < 0.8
        vague = asked.tags[:, self._columns["vague"]].max() > 0.3
        return (
            unsure
            or bool(vague)
            or (asked.category == self._fallback and not self._is_pitch(asked))
        )

    def _is_pitch(self, asked: Asked) -> bool:
        highest = asked.tags.max(axis=0)
        return bool(highest[self._columns["out_of_scope"]] > highest[self._columns["vague"]])

    def _overrides(self, kind: Mark, raised: dict[str, Mark]) -> bool:
        """Whether an urgent signal is firm enough to stand in what seems no customer's mail."""
        urgent = [found for name, found in raised.items() if name in self._signals.urgent]
        return any(found.score > 0.5 or kind.score < 0.8 for found in urgent)

    def _aside(self, asked: Asked) -> Asked | None:
        """Reads a change of subject by itself, as what came before it can drown it out."""
        sentences = asked.reading.sentences
        turns = [n for n, sentence in enumerate(sentences) if n and _TURN.match(sentence)]
        if not turns or not self._requests.marked:
            return None
        return self._requests.of(self._encoder.read(sentences[turns[-1] :][:3]))

    def _raised(self, asked: Asked, aside: Asked | None, rest: list[str]) -> dict[str, Mark]:
        """Every sentence counts for urgency. For other signals, only those that ask do."""
        signals, reading = self._signals, asked.reading
        marks = list(signals.by_model(signals.all, reading.sentences, asked.tags))
        marks += signals.by_words(signals.all, reading.sentences)
        if aside:
            sure = np.where(aside.tags > _SURE_ASIDE, aside.tags, 0)
            marks += signals.by_model(signals.all, aside.reading.sentences, sure)
        if rest:
            marks += self._raised_elsewhere(asked, rest)
        return {found.name: found for found in sorted(marks, key=lambda found: found.score)}

    def _raised_elsewhere(self, asked: Asked, rest: list[str]) -> Iterator[Mark]:
        signals = self._signals
        yield from signals.by_words(signals.urgent, rest)
        if self._reads_urgency:
            if sum(map(len, rest)) > _MODEL_CHARACTERS:
                rest = sorted(rest, key=signals.hinted, reverse=True)
            reading = self._encoder.read(_first(rest, _MODEL_CHARACTERS))
            tags = tag_scores(reading.vectors, self._heads.tag_weights)
            yield from signals.by_model(signals.urgent, reading.sentences, tags)
            asks = tags[:, [self._columns[asked.category]]] > 0.5
            yield from signals.by_model(signals.all, reading.sentences, tags * asks)

    def _kinds(self, asked: Asked, message: Message) -> list[Mark]:
        """For mail that asks for nothing we know: whether it is vague, a pitch or a machine's."""
        if asked.strange:
            return [mark("out_of_scope", 0.5, asked.requests[0].sentence)]
        if asked.category != self._fallback:
            return []
        marks = []
        for name in NO_REQUEST:
            scores = asked.tags[:, self._columns[name]]
            marks.append(mark(name, scores.max(), asked.reading.sentences[int(scores.argmax())]))
        best = max(marks, key=lambda found: found.score)
        if best.score < _SURE_KIND:
            return marks[:1]
        if best.name == "machine":  # nobody would ever read it, so it takes two kinds of evidence
            words = f"{message.sender} {' '.join(asked.reading.sentences)}"
            sure = min(best.score, asked.confidence) >= _SURELY_MACHINE
            encloses = any(passage.place != "quoted" for passage in message.passages)
            asks = any(
                asked.tags[:, self._columns[name]].max() > 0.5
                for name in self._config.categories
                if name != self._fallback
            )
            if encloses or asks or not (sure and _MACHINE_WORDS.search(words)):
                best = best.model_copy(update={"name": "out_of_scope"})
        return [best]
