"""Reads sentences with the encoder: one pass gives each a vector, in the light of the others."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from triage_classifier.encoders import EncoderFiles

Floats = NDArray[np.float32]
WINDOW = 192  # tokens that are read together
_NOISE = re.compile(r"https?://\S+|(?<![\w.+-])[\w.+-]+@\S+|\d{4,}|([^\w\s]|_)\1{2,}")


def unit(vectors: Floats) -> Floats:
    lengths = np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True))
    return np.asarray(vectors / np.maximum(lengths, 1e-9), np.float32)


def _quiet(noise: re.Match[str]) -> str:
    """Links, addresses and long numbers cost many tokens and say nothing of what is wanted."""
    return noise[1] or ("0" if noise[0].isdigit() else "link" if "://" in noise[0] else "@")


class Tokens:
    def __init__(self, path: Path) -> None:
        self._tokenizer = Tokenizer.from_file(path).compile()
        self.start, self.end = self._tokenizer.encode("", padding=None, truncation=None).ids

    def of(self, sentence: str) -> list[int]:
        encoding = self._tokenizer.encode(
            _NOISE.sub(_quiet, sentence), add_special_tokens=False, padding=None, truncation=None
        )
        return encoding.ids or [self.end]

    def has_word(self, word: str) -> bool:
        return self._tokenizer.token_to_id(word) is not None


@dataclass(frozen=True)
class Reading:
    sentences: Sequence[str]
    tokens: list[list[int]]
    sums: Floats  # of each sentence's token vectors

    @property
    def vectors(self) -> Floats:
        return unit(self.sums)


def _windows(tokens: list[list[int]]) -> Iterator[list[list[int]]]:
    window: list[list[int]] = []
    size = 0
    for ids in tokens:
        if window and size + len(ids) > WINDOW:
            yield window
            window, size = [], 0
        window.append(ids)
        size += len(ids)
    yield window


class Encoder:
    def __init__(self, files: EncoderFiles) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_mem_pattern = False  # it would be planned again for every length
        self._session = onnxruntime.InferenceSession(files.graph, options, ["CPUExecutionProvider"])
        self.tokens = Tokens(files.tokenizer)

    def read(self, sentences: Sequence[str]) -> Reading:
        sentences = sentences or [""]
        tokens, sums = [self.tokens.of(sentence)[:500] for sentence in sentences], []
        for window in _windows(tokens):
            ids = np.array([self.tokens.start, *itertools.chain(*window), self.tokens.end])
            states = self._session.run(None, {"ids": ids})[0]
            # The first sentence takes the start token, and the last the end token.
            starts = [0, *itertools.accumulate(map(len, window[:-1]), initial=1)]
            sums.append(np.add.reduceat(states, [0, *starts[2:]]))
        return Reading(sentences, tokens, sums[0] if len(sums) == 1 else np.concatenate(sums))
