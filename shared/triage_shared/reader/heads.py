"""Defines the general reader's linear heads, which turn an encoder's vectors into likelihoods."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Literal, Self, get_args

import numpy as np

from triage_schemas.reading import DANGERS, ROLES, TAGS
from triage_shared.reader.encoder import Floats

# A sentence of a reply can commit the business to these subjects, claims and states.
Subject = Literal["refund", "credit", "goods", "cancel", "change"]
Claim = Literal["reproduced", "fixed"]
State = Literal["requested", "promised", "issued", "settled", "refused"]
SUBJECTS: tuple[Subject, ...] = get_args(Subject)
CLAIMS: tuple[Claim, ...] = get_args(Claim)
STATES: tuple[State, ...] = get_args(State)

# These are the columns of each head. Those for replies have a prefix, because a customer's `refund`
# is a different tag.
PLAIN_TAGS = tuple(tag for tag in TAGS if tag not in DANGERS)
COLUMNS: dict[str, tuple[str, ...]] = {
    "tags": PLAIN_TAGS,
    "dangers": DANGERS,
    "roles": ROLES,
    "subjects": tuple(f"reply:{name}" for name in (*SUBJECTS, *CLAIMS)),
    "states": tuple(f"reply:{name}" for name in STATES),
}


def softmax(scores: Floats) -> Floats:
    raised = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return np.asarray(raised / raised.sum(axis=-1, keepdims=True))


def sigmoid(scores: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * scores))


def linear(vectors: Floats, weights: Floats) -> Floats:
    """Applies a linear layer whose bias is the last row of `weights`."""
    return np.asarray(vectors @ weights[:-1] + weights[-1])


def one_or_none(scores: Floats) -> Floats:
    """Computes a softmax with an extra choice, "none of these", whose score is always 0."""
    raised = np.exp(np.minimum(scores, 50))
    return np.asarray(raised / (1 + raised.sum(axis=-1, keepdims=True)))


@dataclass(frozen=True)
class Arrays:
    """Saves and loads a dataclass of arrays as one `.npz` file."""

    def save(self, path: Path) -> None:
        arrays: dict[str, Any] = {field.name: getattr(self, field.name) for field in fields(self)}
        np.savez(path, **arrays)

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as arrays:
            return cls(**arrays)


@dataclass(frozen=True)
class GeneralHeads(Arrays):
    """`roles` takes a token's vector, and the others a sentence's. All take unit vectors."""

    tags: Floats
    dangers: Floats
    roles: Floats
    subjects: Floats
    states: Floats
