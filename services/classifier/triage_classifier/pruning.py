"""Cuts out a BERT's least needed attention heads and feed-forward neurons while it trains."""

from collections import defaultdict

import torch

from triage_classifier.bert import Bert, Tensor

_HEAD_TIME = 1.5  # beside neurons with as many weights


class Pruner:
    """It cuts whole parts: a head, or as many neurons of one layer as have the same weights."""

    def __init__(self, bert: Bert) -> None:
        self._bert = bert
        self._harm: defaultdict[str, Tensor] = defaultdict(float)
        self._feeds: dict[str, list[str]] = {}  # each output matrix, with those that feed it
        for layer in bert.layers:
            heads = [f"{layer}.attention.self.{part}" for part in ("query", "key", "value")]
            self._feeds[f"{layer}.attention.output.dense.weight"] = heads
            self._feeds[f"{layer}.output.dense.weight"] = [f"{layer}.intermediate.dense"]
        self.whole = sum(bert.weights[name].shape[1] // self._size(name) for name in self._feeds)

    def _size(self, name: str) -> int:
        return int(self._bert.head_width * (1 if "attention" in name else 2))

    def watch(self) -> None:
        """Notes, from a step's gradients, how far the loss would move without each unit."""
        for name in self._feeds:
            weight = self._bert.weights[name]
            slope = (weight.detach() * weight.grad).sum(0)
            if "attention" in name:
                slope = slope.view(-1, self._size(name)).sum(1)
            self._harm[name] += slope**2

    def cut_to(self, count: int) -> None:
        parts = []
        for name, harm in self._harm.items():
            size = self._size(name)
            if "attention" in name:
                columns, harm = torch.arange(len(harm) * size).view(-1, size), harm / _HEAD_TIME
            else:
                columns = harm.argsort().view(-1, size)
                harm = harm[columns].sum(1)
            parts += [(float(h), name, c) for h, c in zip(harm, columns, strict=True)]
        kept = sorted(parts, key=lambda part: -part[0])[:count]
        weights = self._bert.weights
        for name, feeds in self._feeds.items():
            keep = [int(c) for _, owner, columns in kept if owner == name for c in columns]
            weights[name] = weights[name].detach()[:, keep]
            for fed in (f"{feed}.{kind}" for feed in feeds for kind in ("weight", "bias")):
                weights[fed] = weights[fed].detach()[keep]
        self._harm.clear()
