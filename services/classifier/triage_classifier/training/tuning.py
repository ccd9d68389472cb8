"""Fine-tunes an encoder and its heads on labelled text, with PyTorch."""

import random
import shutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import torch
from torch.nn import functional as fn

from triage_classifier.training.bert import WORDS, Bert, Tensor
from triage_classifier.training.businesses import Business
from triage_classifier.training.labelled import ITEM_ROLES, ITEMS, MENTIONS, Labelled
from triage_classifier.training.objective import Objective
from triage_shared.profile import Profile
from triage_shared.reader.encoder import WINDOW, Tokens, split_windows

Report = Callable[[str], None]

_RATE, _HEAD_RATE, _WARM_UP = 2.8e-4, 3e-3, 0.05
_DROPOUT, _HIDDEN_WORDS = 0.1, 0.01
_NO_ROLE = frozenset([""])
_BATCH_TOKENS, _TEXTS_A_BATCH = 1100, 20


class _Tokenised(NamedTuple):
    text: Labelled
    ids: list[list[int]]  # These are each line's token ids.
    roles: list[list[str | None]]  # These are the roles of those tokens.

    @property
    def size(self) -> int:
        return sum(map(len, self.ids)) + 2


def _tokenised(text: Labelled, tokens: Tokens) -> _Tokenised:
    """Tokenises a text, and cuts it to the first window that the reader would read."""
    lines = [
        [(id, role) for words, role in line.pieces if words.strip() for id in tokens.of(words)]
        or [(tokens.end, None)]
        for line in text.lines
    ]
    ids = next(split_windows([[id for id, _ in line[:WINDOW]] for line in lines]))
    if len(ids) < len(lines):
        dangerous = text.dangerous and len(ids) >= 0.6 * len(lines)
        text = replace(text, lines=text.lines[: len(ids)], dangerous=dangerous, anchor=None)
    return _Tokenised(text, ids, [[role for _, role in x[:WINDOW]] for x in lines[: len(ids)]])


def _batches(texts: Sequence[Labelled], tokens: Tokens) -> Iterator[list[_Tokenised]]:
    """Batches texts of similar length together, to keep the padding small."""
    batch: list[_Tokenised] = []
    tokenised = [_tokenised(text, tokens) for text in texts if text.lines]
    for one in sorted(tokenised, key=lambda one: one.size + 3 * random.random()):
        batch.append(one)
        if len(batch) * one.size >= _BATCH_TOKENS:
            yield batch
            batch = []
    if batch:
        yield batch


def _loss(bert: Bert, objective: Objective, batch: Sequence[_Tokenised]) -> Tensor:
    length = max(one.size for one in batch)
    ids = torch.zeros(len(batch), length, dtype=torch.long)
    line_of = torch.full((len(batch), length), -1)
    lines = [line for one in batch for line in one.text.lines]
    marked: list[int] = []
    roles: list[frozenset[str]] = []
    number = 0
    for row, one in enumerate(batch):
        flat, numbers = [bert.tokens.start], [number]
        for line, line_ids, line_roles in zip(one.text.lines, one.ids, one.roles, strict=True):
            if MENTIONS in line.judged:
                marked += range(row * length + len(flat), row * length + len(flat) + len(line_ids))
                unmarked = _NO_ROLE if ITEMS in line.judged else _NO_ROLE.union(ITEM_ROLES)
                roles += [frozenset([role]) if role else unmarked for role in line_roles]
            flat += line_ids
            numbers += [number] * len(line_ids)
            number += 1
        ids[row, : one.size] = torch.tensor([*flat, bert.tokens.end])
        line_of[row, : one.size] = torch.tensor([*numbers, number - 1])
    # Random words are masked, so that no decision depends on a single one.
    words = bert.weights[WORDS][ids] * (torch.rand(*ids.shape, 1) > _HIDDEN_WORDS)
    with torch.autocast("cpu", enabled=torch.cpu._is_avx512_bf16_supported()):
        states = bert.states(words, line_of >= 0, _DROPOUT)
    states = states.float().flatten(0, 1)
    sums = (line_of.flatten() == torch.arange(len(lines))[:, None]).float() @ states
    loss = objective.of_lines(lines, fn.normalize(sums, dim=-1))
    loss = loss + objective.of_tokens(states[marked], roles)
    for one, own in zip(batch, sums.split([len(one.ids) for one in batch]), strict=True):
        loss = loss + objective.of_text(one.text, own)
    return loss / _TEXTS_A_BATCH


def fine_tune(
    bert: Bert,
    every_label: Sequence[Labelled],
    draw: Callable[[], Sequence[Labelled]],
    epochs: int,
    out: Path,
    report: Report,
) -> None:
    """Trains on the texts that `draw` gives each epoch, resuming from any checkpoint in `out`."""
    objective = Objective(every_label, bert.weights[WORDS].shape[1])
    trained = bert.unfreeze()
    groups = [{"params": trained}, {"params": list(objective.weights.values())}]
    optimiser = torch.optim.AdamW(groups, fused=True)
    out.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(bert.folder / "tokenizer.json", out / "tokenizer.json")
    checkpoint, weights, first = out / "checkpoint.pt", [*trained, *objective.weights.values()], 0
    if checkpoint.is_file():
        first, values, state = torch.load(checkpoint)
        optimiser.load_state_dict(state)
        for weight, value in zip(weights, values, strict=True):
            weight.data.copy_(value)
    for epoch in range(first, epochs):
        batches = list(_batches(draw(), bert.tokens))
        random.shuffle(batches)
        report(f"Epoch {epoch + 1} of {epochs}: {len(batches):,} batches")
        total = 0.0
        for step, batch in enumerate(batches):
            done = (epoch + (step + 0.5) / len(batches)) / epochs
            for group, rate in zip(optimiser.param_groups, (_RATE, _HEAD_RATE), strict=True):
                group["lr"] = rate * min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))
            loss = _loss(bert, objective, batch)
            optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(trained, 1.0)
            optimiser.step()
            total += loss.item()
        (out / "model.onnx").write_bytes(bert.graph())
        objective.heads().save(out / "heads.npz")
        torch.save((epoch + 1, weights, optimiser.state_dict()), checkpoint)
        report(f"Epoch {epoch + 1} of {epochs}: loss {total / len(batches):.3f}")
    checkpoint.unlink()


def seed() -> None:
    torch.manual_seed(0)
    random.seed(0)


def tune(profiles: Sequence[Profile], base: Path, out: Path, epochs: int, report: Report) -> None:
    """Fine-tunes an encoder for these profiles' own categories and signals."""
    seed()
    businesses = [Business(profile) for profile in profiles]

    def draw() -> list[Labelled]:
        return [text for business in businesses for text in business.remixed(1)]

    every_label = [text for business in businesses for text in business.texts()]
    fine_tune(Bert(base), every_label, draw, epochs, out, report)
    # A profile fits its own heads, and the general reader keeps its own.
    (out / "heads.npz").unlink()
