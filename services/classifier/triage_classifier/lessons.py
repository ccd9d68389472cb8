"""Examples as the classifier learns them: sentence by sentence, and remixed into messier mail."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace

from triage_shared.profile import Profile
from triage_shared.profile.examples import Example
from triage_shared.sentences import sentence_spans, split_sentences

Tagged = tuple[str, frozenset[str]]


@dataclass(frozen=True)
class Lesson:
    """Where `marked`, each sentence has all of its tags. Otherwise only `flags` are known."""

    sentences: tuple[Tagged, ...]
    label: str | None
    marked: bool = False
    flags: tuple[tuple[str, bool], ...] = ()
    answers: tuple[str, ...] | None = None

    @property
    def texts(self) -> list[str]:
        return [text for text, _ in self.sentences]

    @property
    def tags(self) -> frozenset[str]:
        return frozenset().union(*(tags for _, tags in self.sentences))


def lesson_of(example: Example) -> Lesson:
    def tags(start: int, end: int) -> frozenset[str]:
        inside = (s for s in example.spans if min(end, s.end) - max(start, s.start) > 1)
        return frozenset(name for span in inside for name in span.names)

    text = example.text
    sentences = tuple((" ".join(text[a:b].split()), tags(a, b)) for a, b in sentence_spans(text))
    flags = tuple(example.flags.items())
    return Lesson(sentences, example.label, bool(example.spans), flags, example.answers)


def policy_lesson(profile: Profile, name: str) -> Lesson:
    """A policy line, as a question that it answers."""
    sentences = split_sentences(profile.policies[name].text)
    return Lesson(tuple((text, frozenset()) for text in sentences), None, answers=(name,))


class Remixer:
    """Buries a marked example in other examples' small talk, or joins it to a second one."""

    def __init__(self, profile: Profile, lessons: Sequence[Lesson], seed: int) -> None:
        config = profile.config
        self._random = random.Random(seed)
        self._order, self._fallback = list(config.categories), config.classifier.fallback_category
        marked = [lesson for lesson in lessons if lesson.marked]
        self._requests = [lesson for lesson in marked if lesson.label != self._fallback]
        self._filler = [s for x in self._requests for s in x.sentences[1:] if not s[1]]

    def remix(self, lesson: Lesson) -> Lesson:
        chance = self._random.random
        if not (lesson.marked and self._filler):
            return lesson
        if lesson.label != self._fallback and chance() < 0.15:
            lesson = self._joined(lesson, self._random.choice(self._requests))
        sentences = [s for s in lesson.sentences if s[1] or chance() > 0.15]
        if lesson.label != self._fallback or chance() < 0.3:
            for _ in range(self._random.choice((0, 0, 1, 1, 2, 3))):
                place = self._random.choice(
                    (0, len(sentences), self._random.randint(0, len(sentences)))
                )
                sentences.insert(place, self._random.choice(self._filler))
        if chance() < 0.25:
            sentences = [(self._mistyped(text), tags) for text, tags in sentences]
        return replace(lesson, sentences=tuple(sentences) or lesson.sentences)

    def _joined(self, first: Lesson, second: Lesson) -> Lesson:
        if first.tags & second.tags:
            return first
        request = tuple(sentence for sentence in second.sentences if sentence[1])
        both = (
            first.sentences + request if self._random.random() < 0.7 else request + first.sentences
        )
        label = min(str(first.label), str(second.label), key=self._order.index)
        return Lesson(both, label, marked=True)

    def _mistyped(self, text: str) -> str:
        words = text.replace("'", "").split()
        for n, word in enumerate(words):
            if len(word) > 4 and self._random.random() < 0.08:
                at = self._random.randrange(1, len(word) - 1)
                words[n] = (
                    word[:at] + word[at + 1] + self._random.choice(("", word[at])) + word[at + 2 :]
                )
        return " ".join(words).rstrip(".?")
