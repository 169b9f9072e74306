"""Computes recall, precision and F1, and their bootstrap intervals, from counts that can be summed."""

from dataclasses import asdict, dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

Counts = tuple[float, float, float, float]
"""Counts are the numerator and denominator of recall, and then those of precision."""


def ratio(numerator: Array, denominator: Array, *, undefined: float = 0.0) -> Array:
    quotient = np.full(np.broadcast(numerator, denominator).shape, undefined)
    return np.divide(numerator, denominator, out=quotient, where=np.asarray(denominator) != 0)


def rates(counts: Array) -> Array:
    """Turns [..., 4] counts into [..., 3] recall, precision and F1, from 0 to 1. 0/0 counts as 0."""
    recall, precision = ratio(counts[..., 0], counts[..., 1]), ratio(counts[..., 2], counts[..., 3])
    return np.stack([recall, precision, ratio(2 * precision * recall, precision + recall)], axis=-1)


def defined(value: Array | float) -> float | None:
    return float(value) if np.isfinite(value) else None


@dataclass(frozen=True)
class Score:
    """Recall, precision and F1 are in percent."""

    recall: float
    precision: float
    f1: float

    @classmethod
    def from_rates(cls, recall_precision_f1: Array) -> Self:
        return cls(*(100 * recall_precision_f1).tolist())

    def to_json(self) -> dict[str, float]:
        return asdict(self)


RESAMPLES = 2000


class Interval(NamedTuple):
    """These are the ends of a 95% confidence interval."""

    low: float
    high: float


def resampled_totals(counts: Array) -> Array:
    """Turns [unit, ...] counts into [resample, ...] sums. Equally many units get the same draws."""
    units = len(counts)
    if units < 2:
        return np.full((RESAMPLES, *counts.shape[1:]), np.nan)  # One unit says nothing of the spread.
    random = np.random.default_rng(0)
    flat = counts.reshape(units, -1)
    draws = (np.bincount(random.integers(units, size=units), minlength=units) for _ in range(RESAMPLES))
    return np.stack([times @ flat for times in draws]).reshape(RESAMPLES, *counts.shape[1:])


def _usable(samples: Array) -> Array | None:
    """Returns the finite samples, or None if more are undefined than an interval's two tails allow."""
    finite = samples[np.isfinite(samples)]
    return finite if len(finite) >= 0.95 * len(samples) else None


def interval(samples: Array) -> Interval | None:
    usable = _usable(samples)
    return None if usable is None else Interval(*np.percentile(usable, [2.5, 97.5]).tolist())


def p_value(differences: Array) -> float | None:
    """Returns the two-sided p-value: twice the share of resampled differences on the rarer side of zero."""
    usable = _usable(differences)
    if usable is None:
        return None
    rarer = min(np.count_nonzero(usable <= 1e-12), np.count_nonzero(usable >= -1e-12))
    return min(1.0, 2 * (int(rarer) + 1) / (len(usable) + 1))
