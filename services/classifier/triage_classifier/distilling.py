"""Makes a quick encoder: a pruned copy of the full one, trained to give the same vectors."""

import functools
import random
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import torch
from torch.nn import functional as fn

from triage_classifier.bert import BATCH, WORDS, Bert, Tensor, batches
from triage_classifier.heads import FILLER_WEIGHT, Heads, tag_names
from triage_classifier.pruning import Pruner
from triage_classifier.reading import Encoder, Text, unit
from triage_classifier.variations import Variations
from triage_shared.profile import Profile

_KEPT = 1 / 9  # of the heads and neurons
_CUTS, _PRUNING = 24, 0.1  # this many cuts, over this first share of the training
_RATE, _SOFTEN, _SIMILAR_WORDS = 8e-4, 2.0, 30


class _Words:
    """Moves every word's vector by one small network, so that rare words follow common ones.

    It is folded into the table at the end, and so costs nothing in use.
    """

    def __init__(self, table: Tensor) -> None:
        width = table.shape[1]
        self._table, self._plain = table, fn.layer_norm(table - table.mean(0), [width])
        self._scale = float(table.std())
        self.own = torch.zeros_like(table, requires_grad=True)
        self.network = torch.nn.Sequential(
            torch.nn.Linear(width, 2 * width), torch.nn.GELU(), torch.nn.Linear(2 * width, width)
        )
        for weight in self.network[-1].parameters():
            torch.nn.init.zeros_(weight)
        self.similar = functools.cache(self._similar)

    def embed(self, ids: Tensor) -> Tensor:
        each, places = ids.unique(return_inverse=True)
        moved = self.network(self._plain[each]) + fn.embedding(each, self.own, sparse=True)
        return fn.embedding(places, self._table[each] + self._scale * moved)

    def _similar(self, token: int) -> list[int]:
        return list((self._plain @ self._plain[token]).topk(_SIMILAR_WORDS).indices.tolist())


class _Judge:
    """Compares the two encoders' vectors, above all in what a profile's heads make of them."""

    def __init__(self, profile: Profile, heads: Heads) -> None:
        self._tags, self._text = map(torch.tensor, (heads.tag_weights, heads.vector_weights))
        config = profile.config
        self._sizes = [len(config.categories), len(config.signals), len(heads.taught_lines)]
        urgent = {name for name, signal in config.signals.items() if signal.priority == "urgent"}
        self._stakes = torch.tensor([8.0 if name in urgent else 2.0 for name in tag_names(config)])

    def _scores(self, vectors: Tensor) -> list[Tensor]:
        tags = vectors @ self._tags[:-1] + self._tags[-1]
        asks = tags[..., : self._sizes[0]].amax(-1, keepdim=True).sigmoid()
        whole = fn.normalize(((asks + FILLER_WEIGHT) * vectors).sum(1), dim=-1)
        text = whole @ self._text[:-1] + self._text[-1]
        return [scores / _SOFTEN for scores in (tags, *text.split(self._sizes, -1))]

    def loss(self, quick: Tensor, full: Tensor) -> Tensor:
        real = full.any(-1)
        tags, categories, signals, lines = zip(self._scores(quick), self._scores(full), strict=True)
        loss = 0.5 * ((quick - full) ** 2).sum()
        for ours, theirs in ((tags[0][real], tags[1][real]), signals):
            apart = fn.binary_cross_entropy_with_logits(ours, theirs.sigmoid(), reduction="none")
            loss += (apart * self._stakes[len(self._stakes) - ours.shape[1] :]).sum()
        for (ours, theirs), stake in ((categories, 3), (lines, 2)):
            loss += stake * fn.cross_entropy(ours, theirs.softmax(-1), reduction="sum")
        return loss / BATCH


def _rounds(
    full: Encoder, sources: Sequence[tuple[_Judge, Variations]]
) -> Iterator[list[tuple[_Judge, list[Text], Future[Tensor]]]]:
    """Each epoch's batches. A second core reads them with `full`, and each serves two epochs."""

    def read(texts: Sequence[Text]) -> Tensor:
        vectors = [torch.from_numpy(unit(full.sums(text))) for text in texts]
        return torch.nn.utils.rnn.pad_sequence(vectors, batch_first=True)

    with ThreadPoolExecutor(1) as pool:
        while True:
            drawn = [(judge, b) for judge, texts in sources for b in batches(texts.draw(), list)]
            random.shuffle(drawn)
            work = [(judge, batch, pool.submit(read, batch)) for judge, batch in drawn]
            yield work
            yield random.sample(work, len(work))


def distil(
    bert: Bert,
    full: Encoder,
    businesses: Sequence[tuple[Profile, Heads]],
    epochs: int,
    report: Callable[[str], None],
) -> None:
    """Turns `bert`, which holds the weights of `full`, into the quick encoder."""
    words, pruner, cuts = _Words(bert.weights[WORDS].detach()), Pruner(bert), 0
    sources = [(_Judge(p, h), Variations(p, bert.tokens, words.similar)) for p, h in businesses]

    def new_optimiser() -> torch.optim.AdamW:
        layers = [v.requires_grad_() for k, v in bert.weights.items() if k.startswith("encoder")]
        return torch.optim.AdamW([*layers, *words.network.parameters()], fused=True)

    optimiser, of_words = new_optimiser(), torch.optim.SparseAdam([words.own])
    for epoch, work in zip(range(epochs), _rounds(full, sources), strict=False):
        total = 0.0
        for step, (judge, batch, wanted) in enumerate(work, 1):
            done = (epoch + step / len(work)) / epochs
            rate = _RATE * min(0.05 + 0.95 * done / _PRUNING, (1 - done) / (1 - _PRUNING))
            optimiser.param_groups[0]["lr"], of_words.param_groups[0]["lr"] = rate, 8 * rate
            loss = judge.loss(bert.sentence_vectors(batch, words.embed), wanted.result())
            optimiser.zero_grad()
            of_words.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(optimiser.param_groups[0]["params"], 1.0)
            optimiser.step()
            of_words.step()
            total += loss.item()
            if cuts < _CUTS:
                pruner.watch()
                if done >= _PRUNING * ((cuts + 1) / _CUTS) ** 1.5:  # the dearest steps are few
                    cuts += 1
                    pruner.cut_to(round(pruner.whole * _KEPT ** (cuts / _CUTS)))
                    optimiser = new_optimiser()
        with torch.no_grad():
            bert.weights[WORDS] = words.embed(torch.arange(len(words.own)))
        report(f"Quick encoder, epoch {epoch + 1} of {epochs}: loss {total / len(work):.3f}")
