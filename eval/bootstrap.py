"""The percentile bootstrap, over documents or rows. Seeded, so a command always prints the same."""

from typing import NamedTuple

import numpy as np

from eval.counts import Array

RESAMPLES = 2000


class Interval(NamedTuple):
    """A 95% confidence interval."""

    low: float
    high: float


def resampled_totals(counts: Array) -> Array:
    """[unit, ...] counts to their [resample, ...] sums. Equally many units get the same draws."""
    units = len(counts)
    if units < 2:
        return np.full((RESAMPLES, *counts.shape[1:]), np.nan)  # One unit says nothing of the spread.
    random = np.random.default_rng(0)
    flat = counts.reshape(units, -1)
    draws = (np.bincount(random.integers(units, size=units), minlength=units) for _ in range(RESAMPLES))
    return np.stack([times @ flat for times in draws]).reshape(RESAMPLES, *counts.shape[1:])


def _usable(samples: Array) -> Array | None:
    """None if the statistic is undefined more often than an interval's two tails allow."""
    finite = samples[np.isfinite(samples)]
    return finite if len(finite) >= 0.95 * len(samples) else None


def interval(samples: Array) -> Interval | None:
    usable = _usable(samples)
    return None if usable is None else Interval(*np.percentile(usable, [2.5, 97.5]).tolist())


def p_value(differences: Array) -> float | None:
    """Two-sided: twice the share of resampled differences on the rarer side of zero."""
    usable = _usable(differences)
    if usable is None:
        return None
    rarer = min(np.count_nonzero(usable <= 1e-12), np.count_nonzero(usable >= -1e-12))
    return min(1.0, 2 * (int(rarer) + 1) / (len(usable) + 1))
