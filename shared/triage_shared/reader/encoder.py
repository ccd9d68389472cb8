"""Runs the encoder, which gives each sentence a vector in the context of its neighbours."""

import itertools
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits
from tokenizers import Tokenizer

from triage_shared.reader.session import open_session
from triage_shared.reader.unigram import UnigramTokenizer
from triage_shared.runtime.pacing import paced

GENERAL = Path(__file__).with_name("model")  # This folder holds the shipped model.
Floats = NDArray[np.float32]
Text = list[list[int]]  # A text is the list of each sentence's tokens.
WINDOW = 192  # This many tokens are encoded together.
# A sentence is cut to this many tokens, as the encoder has 512 positions.
LONGEST_SENTENCE = 500
_IDENTITY = np.eye(WINDOW, dtype=np.float32)
NOISE = re.compile(r"https?://\S+|(?<![\w.+-])[\w.+-]+@\S+|\d{4,}|([^\w\s]|_)\1{2,}")


def unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.sqrt(np.vecdot(vectors, vectors) + 1e-18)[..., None])


def _placeholder(noise: re.Match[str]) -> str:
    """Shortens links, addresses and long numbers, which cost many tokens and carry no intent."""
    return noise[1] or ("0" if noise[0].isdigit() else "link" if "://" in noise[0] else "@")


class _WholeTokenizer:
    def __init__(self, path: Path) -> None:
        self._tokenizer = Tokenizer.from_file(path).compile()

    def ids(self, text: str, add_special_tokens: bool = True) -> list[int]:
        encoding = self._tokenizer.encode(
            text, add_special_tokens=add_special_tokens, padding=None, truncation=None
        )
        return list(encoding.ids)


class Tokens:
    def __init__(self, path: Path) -> None:
        definition = json.loads(path.read_bytes())
        unigram = definition["model"].get("type") == "Unigram"
        self._tokenizer = UnigramTokenizer(definition) if unigram else _WholeTokenizer(path)
        self.start, self.end = self._tokenizer.ids("")

    def of(self, sentence: str) -> list[int]:
        text = NOISE.sub(_placeholder, sentence)
        return self._tokenizer.ids(text, add_special_tokens=False) or [self.end]


@dataclass(frozen=True)
class Encoding:
    sentences: Sequence[str]
    tokens: Text
    sums: Floats  # Each row is the sum of a sentence's token vectors.
    vectors: Floats  # Each row is the same sum, scaled to length 1.


def split_windows(tokens: Text) -> Iterator[Text]:
    window: Text = []
    size = 0
    for ids in tokens:
        if window and size + len(ids) > WINDOW:
            yield window
            window, size = [], 0
        window.append(ids)
        size += len(ids)
    yield window


class Encoder:
    def __init__(self, graph: Path, tokens: Tokens) -> None:
        # After each long text, more threads would spin for 0.1 s.
        threadpool_limits(1, "blas")
        self._session = open_session(graph)
        self.tokens = tokens

    def read(self, sentences: Sequence[str]) -> Encoding:
        sentences = sentences or [""]
        tokens = [self.tokens.of(sentence)[:LONGEST_SENTENCE] for sentence in sentences]
        sums = np.concatenate([sums for sums, _ in self.windows(tokens)])
        return Encoding(sentences, tokens, sums, unit(sums))

    def windows(self, text: Text) -> Iterator[tuple[Floats, Floats]]:
        """Yields the sentence sums and the token vectors of each window of sentences."""
        for window in paced(split_windows(text)):
            ids = np.array([self.tokens.start, *itertools.chain(*window), self.tokens.end])
            # The first sentence takes the start token, and the last the end token.
            sizes = list(map(len, window))
            sizes[0] += 1
            sizes[-1] += 1
            members = _IDENTITY[: len(sizes), : len(sizes)].repeat(sizes, axis=1)
            states = self._session.run(["states"], {"ids": ids})[0]
            yield members @ states, states[1:-1]
