"""The linear path beside the funnel. On a few thousand rows a ridge regression is hard to beat."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

_LEAST_CORRELATION = 0.02
"""About what chance gives on GAP's rows, so that no input is silenced."""
_BIAS_SCALE = 10.0
"""The bias is fitted in these units, where it is about as stiff as the weights."""


class WidePath(NamedTuple):
    weights: np.ndarray  # [size]
    bias: float


def relevance(inputs: np.ndarray, labels: np.ndarray, power: float) -> np.ndarray:
    """[size] a factor for each input, of mean square 1. Most of an encoder's heads know nothing of pronouns.

    `inputs` [rows, candidates, size] are standardised, and `labels` are [rows, candidates].
    """
    centred = labels.ravel().astype(np.float32) - np.float32(labels.mean())
    covariance = centred @ inputs.reshape(labels.size, -1) / labels.size
    factors = (np.abs(covariance) / max(centred.std(), 1e-6) + _LEAST_CORRELATION) ** power
    return factors / np.sqrt(np.square(factors).mean())


def fit_wide_path(inputs: np.ndarray, labels: np.ndarray, penalty: float) -> WidePath:
    """The most likely choice among each row's candidates and "none", less `penalty` * |weights|² / 2."""
    flat = inputs.reshape(labels.size, -1)
    correct = np.concatenate([labels, ~labels.any(axis=1, keepdims=True)], axis=1).astype(float)
    correct /= correct.sum(axis=1, keepdims=True)

    def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
        bias, weights = values[0], values[1:]
        logits = (flat @ weights.astype(flat.dtype)).reshape(labels.shape) + _BIAS_SCALE * bias
        chances = log_softmax(np.pad(logits.astype(float), [(0, 0), (0, 1)]), axis=1)
        errors = (np.exp(chances) - correct)[:, :-1].ravel()
        slopes = errors.astype(flat.dtype) @ flat + penalty * weights
        # The bias has a slight penalty too, or rows that all have one answer would drive it to infinity.
        total = -(correct * chances).sum() + (penalty * weights @ weights + _BIAS_SCALE * bias**2) / 2
        return total, np.concatenate([[_BIAS_SCALE * (errors.sum() + bias)], slopes])

    best = minimize(loss, np.zeros(1 + flat.shape[1]), jac=True, method="L-BFGS-B").x
    return WidePath(best[1:], _BIAS_SCALE * float(best[0]))
