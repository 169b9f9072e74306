"""Computes recall, precision and F1, and their bootstrap intervals, from counts that can be summed."""

import math
from dataclasses import asdict, dataclass
from statistics import NormalDist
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
_Z = NormalDist().inv_cdf(0.975)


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


def wilson_interval(share: float, size: int) -> Interval:
    """Returns Wilson's interval in percent, which stays wide when a few answers are all right."""
    centre = share + _Z**2 / (2 * size)
    reach = _Z * math.sqrt(share * (1 - share) / size + (_Z / (2 * size)) ** 2)
    return Interval(
        *(round(100 * end / (1 + _Z**2 / size), 9) + 0.0 for end in (centre - reach, centre + reach))
    )


def paired_interval(only_first: int, only_second: int, size: int) -> Interval:
    """Returns the interval, in points, of the difference between two accuracies on the same `size` units.

    The counts are of units that one side alone gets right. This is Bonett and Price's adjusted Wald interval,
    which adds one to each, and so keeps a width where the two sides never differ.
    """
    first, second = (only_first + 1) / (size + 2), (only_second + 1) / (size + 2)
    reach = _Z * math.sqrt((first + second - (first - second) ** 2) / (size + 2))
    return Interval(100 * max(first - second - reach, -1), 100 * min(first - second + reach, 1))


def p_value(differences: Array) -> float | None:
    """Returns the two-sided p-value: twice the share of resampled differences on the rarer side of zero."""
    usable = _usable(differences)
    if usable is None:
        return None
    rarer = min(np.count_nonzero(usable <= 1e-12), np.count_nonzero(usable >= -1e-12))
    return min(1.0, 2 * (int(rarer) + 1) / (len(usable) + 1))
