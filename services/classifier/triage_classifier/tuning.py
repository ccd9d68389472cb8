"""Fine-tunes one encoder on several profiles' marked examples. Only this module needs PyTorch.

It trains heads like those of `fit`, and then drops them: what it keeps is the encoder.
"""

import itertools
import json
import random
import shutil
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch.nn import functional as fn

from triage_classifier.heads import FILLER_WEIGHT, answer_shares, tag_names
from triage_classifier.lessons import Lesson, Remixer, lesson_of, policy_lesson
from triage_classifier.reading import WINDOW, Tokens
from triage_shared.bert_graph import bert_graph
from triage_shared.profile import Profile

Tensor = Any
_BATCH, _RATE, _SCALE, _DROPOUT = 16, 1.5e-4, 16.0, 0.1


class _Bert:
    def __init__(self, folder: Path) -> None:
        config = json.loads((folder / "config.json").read_bytes())
        self.heads = config["num_attention_heads"]
        stored = load_file(folder / "model.safetensors")
        self.weights = {k: v.float() for k, v in stored.items() if v.is_floating_point()}
        self.layers = [f"encoder.layer.{n}" for n in range(config["num_hidden_layers"])]
        self.tokens = Tokens(folder / "tokenizer.json")
        upper = tuple(f"{layer}." for layer in self.layers[len(self.layers) // 4 :])
        self.trained = [v.requires_grad_() for k, v in self.weights.items() if k.startswith(upper)]

    def _dense(self, x: Tensor, name: str) -> Tensor:
        return fn.linear(x, self.weights[f"{name}.weight"], self.weights[f"{name}.bias"])

    def _norm(self, x: Tensor, name: str) -> Tensor:
        scale, shift = (self.weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return fn.layer_norm(x, scale.shape, scale, shift, 1e-12)

    def sentence_vectors(self, lessons: Sequence[Lesson], training: bool) -> Tensor:
        """Shaped lesson by sentence by width; all zero past a lesson's last sentence."""
        rows = [[self.tokens.of(text) for text in lesson.texts] for lesson in lessons]
        length = max(sum(map(len, row)) for row in rows) + 2
        ids = torch.zeros(len(rows), length, dtype=torch.long)
        member = torch.zeros(len(rows), max(map(len, rows)), length)
        for n, row in enumerate(rows):
            row[0] = [self.tokens.start, *row[0]]
            row[-1] = [*row[-1], self.tokens.end]
            ends = list(itertools.accumulate(map(len, row)))
            ids[n, : ends[-1]] = torch.tensor(list(itertools.chain(*row)))
            for place, (start, end) in enumerate(itertools.pairwise([0, *ends])):
                member[n, place, start:end] = 1
        states = self._forward(ids, member.sum(1).bool(), training)
        return fn.normalize(member @ states, dim=-1)

    def _forward(self, ids: Tensor, real: Tensor, training: bool) -> Tensor:
        def table(name: str) -> Tensor:
            return self.weights[f"embeddings.{name}_embeddings.weight"]

        words = table("word")[ids]
        if training:  # hides a word now and then, so that no single one carries a decision
            words = words * (torch.rand(*ids.shape, 1) > 0.04)
        x = words + table("position")[: ids.shape[1]] + table("token_type")[0]
        x = fn.dropout(self._norm(x, "embeddings"), _DROPOUT, training)
        for layer in self.layers:
            q, k, v = (
                self._dense(x, f"{layer}.attention.self.{part}")
                .unflatten(-1, (self.heads, -1))
                .transpose(1, 2)
                for part in ("query", "key", "value")
            )
            mixed = fn.scaled_dot_product_attention(q, k, v, real[:, None, None]).transpose(1, 2)
            mixed = self._dense(mixed.flatten(2), f"{layer}.attention.output.dense")
            x = self._norm(x + mixed, f"{layer}.attention.output")
            wide = fn.gelu(self._dense(x, f"{layer}.intermediate.dense"))
            narrow = fn.dropout(self._dense(wide, f"{layer}.output.dense"), _DROPOUT, training)
            x = self._norm(x + narrow, f"{layer}.output")
        return x


class _Business:
    """One profile's lessons and heads. Each head starts at the middle of its examples."""

    def __init__(self, profile: Profile, bert: _Bert) -> None:
        self.categories, self.tags = list(profile.config.categories), tag_names(profile.config)
        self.signals = profile.config.signals
        self.lines = [*profile.policies, ""]
        self.lessons = [lesson_of(example) for example in profile.examples]
        self.remixer = Remixer(profile, self.lessons, seed=0)
        self.lessons += [policy_lesson(profile, name) for name in profile.policies]
        sums: dict[str, Any] = dict.fromkeys(("tags", "category", "answer"), 0)
        with torch.no_grad():
            for batch in _batches(self.lessons[::2], bert.tokens):
                vectors, targets = bert.sentence_vectors(batch, False), self._targets(batch)
                asks = targets["tags"][..., : len(self.categories)].amax(-1, keepdim=True)
                whole = fn.normalize(((asks + FILLER_WEIGHT) * vectors).sum(1), dim=-1)
                sums["tags"] += targets["tags"].flatten(0, 1).T @ vectors.flatten(0, 1)
                for name in ("category", "answer"):
                    sums[name] += targets[name].T @ whole
        self.weights = {}
        for name, total in sums.items():
            middles = fn.normalize(total, dim=-1)
            self.weights[name] = fn.normalize(middles - middles.mean(0), dim=-1).requires_grad_()
        self.weights["bias"] = torch.full((len(self.tags),), -0.3, requires_grad=True)
        self.weights["signals"] = torch.zeros(len(self.signals), whole.shape[1], requires_grad=True)
        self.weights["signal_bias"] = torch.full((len(self.signals),), -0.1, requires_grad=True)

    def _targets(self, batch: Sequence[Lesson]) -> dict[str, Tensor]:
        tags = torch.zeros(len(batch), max(len(x.sentences) for x in batch), len(self.tags))
        known = torch.zeros_like(tags)
        category = torch.zeros(len(batch), len(self.categories))
        answer = torch.zeros(len(batch), len(self.lines))
        said = [[x.says(name, s.categories) for name, s in self.signals.items()] for x in batch]
        signals = torch.tensor([[-1.0 if flag is None else flag for flag in row] for row in said])
        for n, lesson in enumerate(batch):
            known[n, : len(lesson.sentences)] = float(lesson.marked)
            for place, (_, names) in enumerate(lesson.sentences):
                tags[n, place, [self.tags.index(name) for name in names]] = 1
            for name, raised in lesson.flags:
                known[n, : len(lesson.sentences), self.tags.index(name)] = float(not raised)
            if asked := [c for c in self.categories if c == lesson.label or c in lesson.tags]:
                category[n, [self.categories.index(name) for name in asked]] = 1 / len(asked)
            for line, share in answer_shares(lesson.answers).items():
                answer[n, self.lines.index(line)] = share
        by_text = {"category": category, "answer": answer, "signals": signals.float()}
        return {"tags": tags, "known": known, **by_text}

    def loss(self, batch: Sequence[Lesson], vectors: Tensor) -> Tensor:
        targets = self._targets(batch)
        scores = _SCALE * (vectors @ self.weights["tags"].T + self.weights["bias"])
        loss = fn.binary_cross_entropy_with_logits(
            scores, targets["tags"], targets["known"], reduction="sum", pos_weight=torch.tensor(2.0)
        )
        asks = scores[..., : len(self.categories)].amax(-1, keepdim=True).sigmoid().detach()
        whole = fn.normalize(((asks + FILLER_WEIGHT) * vectors).sum(1), dim=-1)
        loss = 0.5 * loss + 0.7 * fn.binary_cross_entropy_with_logits(
            _SCALE * (whole @ self.weights["signals"].T + self.weights["signal_bias"]),
            targets["signals"].clamp(0),
            (targets["signals"] >= 0).float(),
            reduction="sum",
        )
        for name in ("category", "answer"):
            loss -= (targets[name] * (_SCALE * whole @ self.weights[name].T).log_softmax(-1)).sum()
        return loss / _BATCH


def _batches(lessons: Sequence[Lesson], tokens: Tokens) -> Iterator[list[Lesson]]:
    """Lessons of about one length go together, so that little is padding."""
    sized = [(sum(len(tokens.of(text)) for text in x.texts), x) for x in lessons]
    fitting = sorted((p for p in sized if p[0] <= WINDOW), key=lambda p: p[0] + 4 * random.random())
    for start in range(0, len(fitting), _BATCH):
        yield [lesson for _, lesson in fitting[start : start + _BATCH]]


def tune(
    profiles: Sequence[Profile], base: Path, out: Path, epochs: int, report: Callable[[str], None]
) -> None:
    torch.manual_seed(0)
    random.seed(0)
    bert = _Bert(base)
    businesses = [_Business(profile, bert) for profile in profiles]
    heads = [weight for business in businesses for weight in business.weights.values()]
    optimiser = torch.optim.AdamW([{"params": bert.trained}, {"params": heads}], fused=True)
    for epoch in range(epochs):
        work = [
            (business, batch)
            for business in businesses
            for batch in _batches(
                [business.remixer.remix(x) for x in business.lessons], bert.tokens
            )
        ]
        random.shuffle(work)
        total = 0.0
        for step, (business, batch) in enumerate(work, 1):
            done = (epoch + step / len(work)) / epochs
            for group, rate in zip(optimiser.param_groups, (_RATE, 20 * _RATE), strict=True):
                group["lr"] = rate * min(done / 0.06, (1 - done) / 0.94)
            loss = business.loss(batch, bert.sentence_vectors(batch, True))
            optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(bert.trained, 1.0)
            optimiser.step()
            total += loss.item()
        report(f"Epoch {epoch + 1} of {epochs}: loss {total / len(work):.3f}")
    out.mkdir(parents=True, exist_ok=True)
    weights = {name: weight.detach().numpy() for name, weight in bert.weights.items()}
    (out / "model.onnx").write_bytes(bert_graph(weights, bert.heads))
    shutil.copyfile(base / "tokenizer.json", out / "tokenizer.json")
