"""Runs the answer model, a reranker that scores whether a passage answers a question."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from triage_shared.reader.session import open_session

SHIPPED = Path(__file__).with_name("answer_weights")
QUESTION_TOKENS = 72
_HEADING_TOKENS = 32
_PASSAGE_TOKENS = 160
_START, _END, _COLON = 101, 102, 1024  # These are the tokens' ids in BERT's vocabulary.


@dataclass(frozen=True)
class Pair:
    """Holds the model's input: a question, then a passage under its heading."""

    ids: list[int]
    passage_start: int
    spans: list[tuple[int, int]]  # These are the token ranges of the sentences that fit.


def pair_of(question: list[int], heading: list[int], sentences: Sequence[list[int]]) -> Pair:
    """Builds the input. A long question or heading keeps its end, and a long passage its start."""
    ids = [_START, *question[-QUESTION_TOKENS:], _END]
    start = len(ids)
    ids += [*heading[-_HEADING_TOKENS:], _COLON] if heading else []
    limit, spans = len(ids) + _PASSAGE_TOKENS, []
    for sentence in sentences:
        if fitting := (sentence or [_COLON])[: limit - len(ids)]:
            spans.append((len(ids), len(ids) + len(fitting)))
            ids += fitting
    return Pair([*ids, _END], start, spans)


@dataclass(frozen=True)
class Judgement:
    answers: float  # This is the log-odds that the passage answers the question.
    # For each sentence that was read, this is the log-odds that a reply needs it.
    needed: list[float]


class AnswerModel:
    def __init__(self, folder: Path = SHIPPED) -> None:
        self._session = open_session(folder / "model.onnx")
        self._tokenizer = Tokenizer.from_file(folder / "tokenizer.json").compile()
        # Each head has its bias as the last column.
        with np.load(folder / "heads.npz") as heads:
            self._heads = {name: heads[name].astype(np.float32) for name in heads}

    def tokens(self, text: str) -> list[int]:
        encoding = self._tokenizer.encode(
            text, add_special_tokens=False, padding=None, truncation=None
        )
        return list(encoding.ids)

    def judge(self, pair: Pair) -> Judgement:
        ids = np.array(pair.ids)
        types = (np.arange(len(ids)) >= pair.passage_start).astype(np.int64)
        states = self._session.run(["states"], {"ids": ids, "types": types})[0]
        pooled = np.tanh(self._heads["pooler"] @ np.append(states[0], np.float32(1)))
        means = (states[start:end].mean(0) for start, end in pair.spans)
        return Judgement(
            float(self._heads["answer"] @ np.append(pooled, 1)),
            [float(self._heads["sentence"] @ np.append(mean, 1)) for mean in means],
        )
