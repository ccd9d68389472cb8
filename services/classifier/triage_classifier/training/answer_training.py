"""Trains the answer model, a reranker that scores whether a passage answers a question."""

import math
import random
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional as fn

import triage_corpus
from triage_classifier.answer_model import SHIPPED, AnswerModel, Pair, pair_of
from triage_classifier.training.answer_data import (
    LabelledQuestion,
    PassageText,
    QuestionSet,
    as_mail,
    bundled_centres,
    lengthened,
    product_questions,
    without_answer,
    written_centre,
)
from triage_classifier.training.bert import WORDS, Bert, Tensor
from triage_shared.reader.encoder import Encoder, Floats
from triage_shared.reader.hub import model_files
from triage_shared.reader.pretrained import open_pretrained

_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2", "233902d25c440f23af6f7d6e94d2946bac0bee0a"
_FILES = ("config.json", "tokenizer.json", "model.safetensors")
_PASSAGES_PER_QUESTION = 3
_CONFUSABLE = 5  # Wrong passages are drawn from this many nearest ones.
_QUESTIONS_PER_BATCH = 12
_PADDED = 11  # This many pairs are padded to one length.
_RATE = 1e-4
# These help centres are never trained on. The threshold is chosen on them.
HELD_OUT = (
    *("gym", "furniture", "software", "bakery", "ski-resort", "bike-share"),
    *("voting", "theatre", "carpets", "hostel", "locksmith", "soft-play", "window-cleaner"),
)
# This scales down the reranker's scores, which span -11 to 11 and are overconfident.
_SCALE = 0.5


@dataclass(frozen=True)
class TrainingPair:
    pair: Pair
    target: float
    needed: tuple[int, ...] | None


def _add_nearest(centres: Sequence[QuestionSet], encoder: Encoder) -> None:
    """Finds for each question the wrong passages that retrieval would offer."""

    def vectors(texts: list[str]) -> Floats:
        return np.concatenate([encoder.read([text]).vectors for text in texts])

    for centre in centres:
        questions = sorted(centre.questions, key=lambda question: len(question.text))
        texts = [" ".join([p.heading, *p.sentences]) for p in centre.passages]
        similar = vectors([question.text for question in questions]) @ vectors(texts).T
        for question, order in zip(questions, (-similar).argsort(), strict=True):
            nearest = [centre.passages[n] for n in order[:_CONFUSABLE]]
            wrong = [p for p in (*question.near, *nearest) if p not in question.answers]
            question.near = list(dict.fromkeys(wrong))


class Trainer:
    def __init__(self, qualifiers: Sequence[str], bert: Bert) -> None:
        self._qualifiers, self._bert = qualifiers, bert
        self._ids = AnswerModel().tokens
        heads = [v for k, v in bert.weights.items() if k.startswith(("pooler.", "classifier."))]
        self._trained = bert.unfreeze() + [weight.requires_grad_() for weight in heads]
        self._sentence_head = torch.nn.Linear(bert.weights[WORDS].shape[1], 1)
        self._chance = random.Random(0)

    def train(self, epochs: Sequence[Sequence[LabelledQuestion]]) -> None:
        batches = [batch for questions in epochs for batch in self._batches(questions)]
        groups = [
            {"params": self._trained, "lr": _RATE},
            {"params": self._sentence_head.parameters(), "lr": 20 * _RATE},
        ]
        optimiser = torch.optim.AdamW(groups, fused=True)
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimiser, lambda step: min((step + 1) / 40, 1 - step / len(batches))
        )
        for step, batch in enumerate(batches):
            loss = self._loss(batch)
            loss.backward()
            torch.nn.utils.clip_grad_norm_(self._trained, 1)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
            if step % 50 == 0:
                print(f"step {step} of {len(batches)}: loss {loss.item():.3f}", file=sys.stderr)

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "model.onnx").write_bytes(self._bert.graph(pairs=True))
        (folder / "tokenizer.json").write_bytes((SHIPPED / "tokenizer.json").read_bytes())

        def with_bias(weights: Mapping[str, Tensor], prefix: str) -> Tensor:
            parts = weights[f"{prefix}weight"], weights[f"{prefix}bias"][:, None]
            return torch.cat(parts, 1).detach().numpy()

        np.savez(
            folder / "heads.npz",
            pooler=with_bias(self._bert.weights, "pooler.dense.").astype(np.float16),
            answer=_SCALE * with_bias(self._bert.weights, "classifier.")[0],
            sentence=with_bias(self._sentence_head.state_dict(), "")[0],
        )

    def _training_pairs(self, question: LabelledQuestion) -> list[TrainingPair]:
        rng = self._chance
        judged = rng.sample(
            list(question.answers), min(len(question.answers), _PASSAGES_PER_QUESTION)
        )
        others = rng.sample(question.near[1:], len(question.near[1:]))
        asked = self._ids(as_mail(question.text, rng))

        def shown(passage: PassageText) -> TrainingPair:
            heading = passage.heading
            if len(passage.sentences) > 1 and rng.random() < 0.15:
                heading = heading.partition(" > ")[0] if " > " in heading else ""
            target = question.answers.get(passage, 0)
            texts, needed = lengthened(question, passage, self._qualifiers, rng)
            pair = pair_of(asked, self._ids(heading), list(map(self._ids, texts)))
            return TrainingPair(pair, target, needed)

        wrong = [*without_answer(question), *question.near[:1], *others]
        count = _PASSAGES_PER_QUESTION if judged else _PASSAGES_PER_QUESTION - 1
        return [shown(passage) for passage in [*judged, *wrong][:count]]

    def _batches(self, questions: Sequence[LabelledQuestion]) -> Iterator[list[list[TrainingPair]]]:
        groups = [self._training_pairs(question) for question in questions]
        self._chance.shuffle(groups)
        for start in range(0, len(groups), _QUESTIONS_PER_BATCH):
            yield groups[start : start + _QUESTIONS_PER_BATCH]

    def _read(self, pairs: Sequence[Pair]) -> tuple[Tensor, list[Tensor]]:
        """Returns each pair's score and token vectors, batching pairs of similar length."""
        bert, scores, states = self._bert, {}, {}
        order = sorted(range(len(pairs)), key=lambda n: len(pairs[n].ids))
        for part in (order[start : start + _PADDED] for start in range(0, len(order), _PADDED)):
            length = -(-len(pairs[part[-1]].ids) // 8) * 8
            ids, types = torch.zeros(2, len(part), length, dtype=torch.long)
            for row, n in enumerate(part):
                ids[row, : len(pairs[n].ids)] = torch.tensor(pairs[n].ids)
                types[row, pairs[n].passage_start :] = 1
            kinds = bert.weights["embeddings.token_type_embeddings.weight"]
            words = bert.weights[WORDS][ids] + (kinds - kinds[0])[types]
            out = bert.states(words, ids > 0, dropout=0)
            pooled = bert.dense(out[:, 0], "pooler.dense").tanh()
            logits = _SCALE * bert.dense(pooled, "classifier")[:, 0].float()
            for n, score, tokens in zip(part, logits, out.float(), strict=True):
                scores[n], states[n] = score, tokens
        places = range(len(pairs))
        return torch.stack([scores[n] for n in places]), [states[n] for n in places]

    def _loss(self, batch: list[list[TrainingPair]]) -> Tensor:
        """Sums the losses for each passage alone, for the ranking and for the sentences."""
        shown = [one for group in batch for one in group]
        with torch.autocast("cpu", enabled=torch.cpu._is_avx512_bf16_supported()):
            scores, states = self._read([one.pair for one in shown])
        targets = torch.tensor([float(one.target) for one in shown])
        loss = 2 * fn.binary_cross_entropy_with_logits(scores, 0.02 + 0.96 * targets)
        sizes = list(map(len, batch))
        for some, wanted in zip(scores.split(sizes), targets.split(sizes), strict=True):
            if wanted.max() == 1:
                loss += (some.logsumexp(0) - some[wanted == 1].logsumexp(0)) / len(batch) / 2
        for one, tokens in zip(shown, states, strict=True):
            if one.needed and len(one.pair.spans) > 1:
                means = torch.stack([tokens[start:end].mean(0) for start, end in one.pair.spans])
                needed = torch.tensor([float(n in one.needed) for n in range(len(means))])
                picked = self._sentence_head(means)[:, 0]
                loss += fn.binary_cross_entropy_with_logits(picked, needed) / len(batch)
        return loss


def build(out: Path, epqa: Path | None, share: float, cache_dir: Path) -> None:
    """Trains and saves the answer model. A `share` below 1 uses only part of the questions."""
    torch.manual_seed(0)
    corpus = Path(triage_corpus.__file__).parent
    written = corpus / "general" / "answers"
    files = sorted(written.glob("*.txt"))
    centres = [written_centre(path) for path in files if path.stem not in HELD_OUT]
    bundled = list(bundled_centres(corpus))
    for centre in (*centres, *bundled):
        del centre.questions[math.ceil(share * len(centre.questions)) :]
    own = [question for centre in centres for question in centre.questions]
    centres += bundled
    _add_nearest(centres, open_pretrained("english", cache_dir))
    questions = [question for centre in centres for question in centre.questions]
    qualifiers = (written / "qualifiers.list").read_text(encoding="utf-8").splitlines()
    trainer = Trainer(qualifiers, Bert(model_files(*_RERANKER, _FILES, cache_dir)))
    products = product_questions(epqa) if epqa else []
    # Each round has its own learning-rate schedule.
    trainer.train([products + questions])
    trainer.train([products + questions, own])
    trainer.save(out)
