"""From the funnel's logits to one distribution over the candidates and "none"."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from e2e_coref.ops import softmax

_PRIOR_STRENGTH = 5.0
"""Pulls a fit toward the values that it starts from, so that a few dev rows cannot wreck it."""


def with_none(labels: np.ndarray) -> np.ndarray:
    """[rows, candidates + 1]: which candidates are right, and last whether none is."""
    return np.concatenate([labels, ~labels.any(axis=1, keepdims=True)], axis=1)


class Calibration(NamedTuple):
    scale: float = 1.0
    shift: float = 0.0
    doubt: float = 0.0
    """The share of the probability that is spread evenly over all answers. It is set, not fitted."""

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> Self:
        return cls(float(stored["scale"]), float(stored["shift"]), float(stored.get("doubt", 0)))

    def to_store(self) -> dict[str, float]:
        return {"scale": self.scale, "shift": self.shift} | ({"doubt": self.doubt} if self.doubt else {})

    def apply(self, logits: np.ndarray) -> np.ndarray:
        return self.scale * logits + self.shift

    def distribution(self, logits: np.ndarray) -> np.ndarray:
        """[..., candidates + 1], "none" last: independent sigmoids, given that at most one is TRUE."""
        none = np.zeros((*logits.shape[:-1], 1))
        shares = softmax(np.concatenate([self.apply(logits), none], axis=-1), axis=-1)
        return (1 - self.doubt) * shares + self.doubt / shares.shape[-1]

    def fitted(self, logits: np.ndarray, labels: np.ndarray) -> "Calibration":
        """Both are [rows, candidates]."""
        from scipy.optimize import minimize

        correct = with_none(labels)

        start = np.array([self.scale, self.shift])

        def moved_to(values: np.ndarray) -> "Calibration":
            return self._replace(scale=float(values[0]), shift=float(values[1]))

        def loss(values: np.ndarray) -> float:
            likelihood = (moved_to(values).distribution(logits) * correct).sum(axis=1)
            return -np.log(likelihood + 1e-15).sum() + _PRIOR_STRENGTH * np.square(values - start).sum()

        return moved_to(minimize(loss, start, bounds=[(0.05, 20), (-10, 10)]).x)


def logit(probabilities: Any) -> Any:
    with np.errstate(divide="ignore"):
        return np.log(probabilities) - np.log1p(-probabilities)
