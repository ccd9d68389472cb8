"""Defines the heads that are trained with the encoder, and their loss on labelled text."""

from collections.abc import Iterable, Sequence

import numpy as np
import torch
from torch.nn import functional as fn

from triage_classifier.heads import FILLER_WEIGHT
from triage_classifier.training.bert import Tensor
from triage_classifier.training.labelled import Labelled, Line
from triage_shared.reader.heads import COLUMNS, GeneralHeads

# Vectors have length 1, so scores are scaled up to allow confident predictions.
_SCALE = 16.0
_ANCHOR_WEIGHT, _ROLE_WEIGHT, _DANGER_WEIGHT = 4.0, 0.8, 2.0


def _flags(sets: Iterable[frozenset[str]], columns: dict[str, int]) -> Tensor:
    rows = list(sets)
    flags = np.zeros((len(rows), len(columns)), bool)
    for row, names in zip(flags, rows, strict=True):
        row[[columns[name] for name in names if name in columns]] = True
    return torch.from_numpy(flags)


def _log_shares(scores: Tensor) -> Tensor:
    """Returns the logarithm of `one_or_none`, with "none" in the first column."""
    return fn.pad(scores, (1, 0)).log_softmax(-1)


class Objective:
    """Trains the general heads, and auxiliary business heads that only shape the encoder."""

    def __init__(self, texts: Sequence[Labelled], width: int) -> None:
        general = {name for names in COLUMNS.values() for name in names}
        names = {**COLUMNS, "own": tuple(sorted({t for x in texts for t in x.tags} - general))}
        for group in sorted({group for text in texts for group in text.choices}):
            names[group] = tuple(sorted({n for x in texts for n in x.choices.get(group, ())}))
        self._columns = {head: {n: at for at, n in enumerate(row)} for head, row in names.items()}
        self.weights = {head: torch.zeros(width + 1, len(row)) for head, row in names.items()}
        for head in (*COLUMNS, "own"):
            # The bias starts negative, as most sentences lack any given tag.
            self.weights[head][-1] = -0.25
        for weight in self.weights.values():
            weight.requires_grad_()

    def heads(self) -> GeneralHeads:
        return GeneralHeads(**{n: (_SCALE * self.weights[n]).detach().numpy() for n in COLUMNS})

    def _scores(self, head: str, vectors: Tensor) -> Tensor:
        return _SCALE * (vectors @ self.weights[head][:-1] + self.weights[head][-1])

    def _labels(self, head: str, lines: Sequence[Line]) -> tuple[Tensor, Tensor]:
        columns = self._columns[head]
        return _flags((x.tags for x in lines), columns), _flags((x.judged for x in lines), columns)

    def of_lines(self, lines: Sequence[Line], vectors: Tensor) -> Tensor:
        loss = torch.zeros(())
        for head in ("tags", "subjects", "own"):
            tags, judged = self._labels(head, lines)
            loss = loss + 0.5 * fn.binary_cross_entropy_with_logits(
                self._scores(head, vectors),
                tags.float(),
                judged.float(),
                reduction="sum",
                pos_weight=torch.tensor(2.0),
            )
        for head, weight in (("dangers", _DANGER_WEIGHT), ("states", 1.0)):
            # Any of a line's tags is a right answer. If it has none, "none" and unjudged tags are.
            tags, judged = self._labels(head, lines)
            untagged = ~tags.any(-1, keepdim=True)
            right = torch.cat([untagged, tags | (untagged & ~judged)], -1)
            shares = _log_shares(self._scores(head, vectors)).masked_fill(~right, -1e4)
            loss = loss - weight * shares.logsumexp(-1).sum()
        return loss

    def of_tokens(self, states: Tensor, roles: Sequence[frozenset[str]]) -> Tensor:
        """Returns the tokens' loss. Any of a token's `roles` is right, and "" means no role."""
        columns = {"": 0} | {role: at + 1 for role, at in self._columns["roles"].items()}
        shares = _log_shares(self._scores("roles", fn.normalize(states, dim=-1)))
        return -_ROLE_WEIGHT * shares.masked_fill(~_flags(roles, columns), -1e4).logsumexp(-1).sum()

    def of_text(self, text: Labelled, sums: Tensor) -> Tensor:
        """Returns the whole text's loss. `sums` holds the sum of each line's token vectors."""
        loss, vectors = torch.zeros(()), fn.normalize(sums, dim=-1)
        whole = fn.normalize(sums.sum(0), dim=-1)
        if text.anchor is not None:
            loss = loss + _ANCHOR_WEIGHT * (1 - whole @ torch.from_numpy(text.anchor))
        if text.dangerous:
            shares = _log_shares(self._scores("dangers", vectors))
            loss = loss - _DANGER_WEIGHT * shares[:, 1:].logsumexp(-1).max()
            # Much of a report is harmless background. Its safest lines are trained as harmless, so
            # that the style of a report alone does not signal danger.
            loss = loss - 0.5 * shares[:, 0].topk(len(text.lines) * 2 // 5).values.sum()
        if text.focus & text.tags:
            weights = torch.tensor([bool(x.tags & text.focus) + FILLER_WEIGHT for x in text.lines])
            whole = fn.normalize(weights @ vectors, dim=-1)
        for group, right in text.choices.items():
            likely = self._scores(group, whole).log_softmax(-1)
            for name, share in right.items():
                loss = loss - share * likely[self._columns[group][name]]
        return loss
