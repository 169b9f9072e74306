"""The weighted average of the members' distributions over A, B and neither."""

from collections.abc import Sequence

import numpy as np

from gapcoref.data_prep.gap import GapAnswer, GapExample

_ROUNDS = 1000


def outcomes_of(examples: Sequence[GapExample]) -> np.ndarray:
    """[R, 3] which of A, B and neither are right. Both names may be."""
    labels = np.array([example.labels for example in examples], bool).reshape(-1, 2)
    return np.concatenate([labels, ~labels.any(axis=1, keepdims=True)], axis=1)


def answers_from(examples: Sequence[GapExample], distributions: np.ndarray) -> list[GapAnswer]:
    return [
        GapAnswer.from_probabilities(example.id, (a, b, neither))
        for example, (a, b, neither) in zip(examples, distributions.tolist(), strict=True)
    ]


def fit_weights(distributions: np.ndarray, outcomes: np.ndarray) -> list[float]:
    """The weights of least log loss, for distributions [members, R, 3], by expectation maximisation.

    Each member is credited with one row more, so that a few dev rows cannot rule it out.
    """
    chances = (distributions * outcomes).sum(axis=2) + 1e-15
    weights = np.ones(len(chances))
    for _ in range(_ROUNDS):
        shares = weights[:, None] * chances
        weights = 1 + (shares / shares.sum(axis=0)).sum(axis=1)
    return (weights / weights.sum()).tolist()
