"""Reads sentences with the general model: their tags, their danger and their mentions."""

import itertools
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Literal

import numpy as np

from triage_schemas.decision import Decision
from triage_schemas.reading import DANGERS, ROLES, Danger, Mention, Reading, Statement, Tag
from triage_shared.reader.encoder import (
    GENERAL,
    LONGEST_SENTENCE,
    NOISE,
    Encoder,
    Encoding,
    Floats,
    Tokens,
    unit,
)
from triage_shared.reader.heads import PLAIN_TAGS, GeneralHeads, linear, one_or_none, sigmoid
from triage_shared.text.sentences import split_sentences
from triage_shared.text.spelling import straight

Place = Literal["subject", "body", "enclosed"]

ALL_TAGS: tuple[Tag, ...] = (*PLAIN_TAGS, *DANGERS)
_COLUMN = {tag: n for n, tag in enumerate(ALL_TAGS)}
_WORD = re.compile(rf"{NOISE.pattern}|\w+|\S")
_LONGEST_TEXT = 12_000  # `read_text` reads this many characters.
_LEAST_KEPT = 0.05  # A less likely tag is left out of a statement.
_LEAST_MENTION = 0.4  # A word is part of a mention if its roles' likelihoods add up to this.


@dataclass(frozen=True)
class Scored:
    """Holds the general model's output for a list of sentences."""

    encoding: Encoding
    tags: Floats  # Each sentence has a row, and each of `ALL_TAGS` has a column.
    states: Floats  # Each token has a row.
    # Each word has a start, an end and a number of tokens.
    words: list[list[tuple[int, int, int]]]

    def column(self, tag: Tag) -> Floats:
        return self.tags[:, _COLUMN[tag]]

    def danger(self, ignored: Collection[Danger]) -> Floats:
        """Returns each sentence's likelihood of each kind of danger, with 0 for ignored kinds."""
        counts = np.array([kind not in ignored for kind in DANGERS], np.float32)
        return np.asarray(self.tags[:, -len(DANGERS) :] * counts)


def sentence_tags(vectors: Floats, heads: GeneralHeads) -> Floats:
    """Returns a row for each sentence, with a column for each of `ALL_TAGS`."""
    plain, dangers = linear(vectors, heads.tags), linear(vectors, heads.dangers)
    return np.hstack([sigmoid(plain), one_or_none(dangers)])


class GeneralReader:
    """Reads each text alone, so that no result depends on a batch. It is thread-safe."""

    def __init__(self) -> None:
        self.encoder = Encoder(GENERAL / "model.onnx", Tokens(GENERAL / "tokenizer.json"))
        self.heads = GeneralHeads.load(GENERAL / "heads.npz")
        self._ids = lru_cache(20_000)(lambda word: self.encoder.tokens.of(straight(word)))

    def score(self, sentences: Sequence[str]) -> Scored:
        sentences = sentences or [""]
        tokens, words = zip(*map(self._words, sentences), strict=True)
        parts = list(self.encoder.windows(list(tokens)))
        sums, states = (np.concatenate(part) for part in zip(*parts, strict=True))
        encoding = Encoding(sentences, list(tokens), sums, unit(sums))
        return Scored(encoding, sentence_tags(encoding.vectors, self.heads), states, list(words))

    def _words(self, sentence: str) -> tuple[list[int], list[tuple[int, int, int]]]:
        """Returns the token ids, and each word's start, end and number of tokens."""
        ids: list[int] = []
        words = []
        for word in _WORD.finditer(sentence):
            if len(ids) + len(own := self._ids(word[0])) > LONGEST_SENTENCE:
                break
            ids += own
            words.append((*word.span(), len(own)))
        return (ids, words) if ids else ([self.encoder.tokens.end], [(0, 0, 1)])

    def statements(self, scored: Scored, places: Sequence[Place]) -> list[Statement]:
        """Returns a statement for each sentence that has a tag or a mention."""
        sizes = [size for words in scored.words for _, _, size in words]
        starts = [0, *itertools.accumulate(sizes[:-1])]
        by_token = linear(unit(scored.states), self.heads.roles)
        roles = one_or_none(np.add.reduceat(by_token, starts) / np.array(sizes)[:, None])
        likely = (roles.sum(axis=1) >= _LEAST_MENTION).tolist()
        found, first = [], 0
        rows = zip(
            scored.encoding.sentences, places, scored.tags.tolist(), scored.words, strict=False
        )
        for text, place, scores, words in rows:
            here = slice(first, first := first + len(words))
            tags = {
                t: round(p, 2) for t, p in zip(ALL_TAGS, scores, strict=True) if p > _LEAST_KEPT
            }
            mentions = tuple(_mentions(text, words, roles[here], likely[here]))
            if tags or mentions:
                found.append(Statement(text=text, place=place, tags=tags, mentions=mentions))
        return found


# Neighbouring words of one kind form one phrase, even if the model gives them different roles.
_KINDS = [
    {"wanted", "kept", "named"},
    {"count", "kept_count"},
    {"new_address", "old_address"},
    {"sum", "other_sum"},
    {"own", "other"},
    {"all"},
    {"new_date"},
]
_KIND_OF_ROLE = np.array([[role in kind for kind in _KINDS] for role in ROLES], np.float32)


def _mentions(
    text: str, words: list[tuple[int, int, int]], roles: Floats, likely: list[bool]
) -> Iterator[Mention]:
    if not any(likely):
        return
    kinds = np.where(likely, (roles @ _KIND_OF_ROLE).argmax(axis=1), -1).tolist()
    for kind, run in itertools.groupby(range(len(words)), kinds.__getitem__):
        if kind < 0:
            continue
        first, *_, last = [*(inside := list(run)), inside[-1]]
        shares = roles[first : last + 1].mean(axis=0)
        start, role = words[first][0], int(shares.argmax())
        phrase = text[start : words[last][1]].rstrip(" ,.;:")
        if any(map(str.isalnum, phrase)):
            sure = round(float(shares[role]), 2)
            yield Mention(role=ROLES[role], text=phrase, confidence=sure, start=start)


@cache
def general_reader() -> GeneralReader:
    """Returns this process's one copy of the model."""
    return GeneralReader()


def read_text(text: str) -> Reading:
    """Returns the reading of a short text, without using a profile."""
    reader = general_reader()
    scored = reader.score(split_sentences(text[:_LONGEST_TEXT]))
    return Reading(statements=tuple(reader.statements(scored, ["body"] * len(scored.words))))


def reading_of(decision: Decision) -> Reading:
    """Returns the decision's reading, or reads its text if it has none."""
    return decision.reading or read_text(decision.text)
