"""From the funnel's logits to one distribution over the candidates and "none"."""

from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

_PRIOR_STRENGTH = 5.0
"""Pulls a fit toward the values that it starts from, so that a few dev rows cannot wreck it."""


class Calibration(NamedTuple):
    scale: float = 1.0
    shift: float = 0.0

    def apply(self, logits: np.ndarray) -> np.ndarray:
        return self.scale * logits + self.shift

    def distribution(self, logits: np.ndarray) -> np.ndarray:
        """[..., candidates + 1], "none" last: independent sigmoids, given that at most one is TRUE."""
        none = np.zeros((*logits.shape[:-1], 1))
        return softmax(np.concatenate([self.apply(logits), none], axis=-1), axis=-1)

    def fitted(self, logits: np.ndarray, labels: np.ndarray) -> Self:
        """Both are [rows, candidates]."""
        correct = np.concatenate([labels, ~labels.any(axis=1, keepdims=True)], axis=1)

        def loss(values: np.ndarray) -> float:
            likelihood = (Calibration(*values).distribution(logits) * correct).sum(axis=1)
            return -np.log(likelihood + 1e-15).sum() + _PRIOR_STRENGTH * np.square(values - self).sum()

        return type(self)(*minimize(loss, self, bounds=[(0.05, 20), (-10, 10)]).x.tolist())
