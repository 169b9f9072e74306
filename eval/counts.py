"""Recall, precision and F1, from counts that can be summed over documents or rows."""

from dataclasses import asdict, dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

Counts = tuple[float, float, float, float]
"""The numerator and denominator of recall, then of precision."""


def ratio(numerator: Array, denominator: Array, *, undefined: float = 0.0) -> Array:
    quotient = np.full(np.broadcast(numerator, denominator).shape, undefined)
    return np.divide(numerator, denominator, out=quotient, where=np.asarray(denominator) != 0)


def rates(counts: Array) -> Array:
    """[..., 4] counts to [..., 3] recall, precision and F1, from 0 to 1. Nothing over nothing is 0."""
    recall, precision = ratio(counts[..., 0], counts[..., 1]), ratio(counts[..., 2], counts[..., 3])
    return np.stack([recall, precision, ratio(2 * precision * recall, precision + recall)], axis=-1)


def defined(value: Array | float) -> float | None:
    return float(value) if np.isfinite(value) else None


@dataclass(frozen=True)
class Score:
    """In percent."""

    recall: float
    precision: float
    f1: float

    @classmethod
    def from_rates(cls, recall_precision_f1: Array) -> Self:
        return cls(*(100 * recall_precision_f1).tolist())

    def to_json(self) -> dict[str, float]:
        return asdict(self)
