"""The residual dense funnel, each of whose layers sees the input again, and its linear wide path."""

from typing import NamedTuple

import numpy as np

from e2e_coref import ops
from e2e_coref.layers.basic import Block, Dropout, Linear, Standardise
from e2e_coref.ops import Tensor
from gap_head.calibration import with_none
from gap_head.settings import FunnelSettings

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
    from scipy.optimize import minimize
    from scipy.special import log_softmax

    flat = inputs.reshape(labels.size, -1)
    correct = with_none(labels).astype(float)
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


class Funnel(Block):
    def __init__(self, settings: FunnelSettings, inputs: int):
        super().__init__()
        self.standardise = Standardise(inputs)
        self.input_dropout = Dropout(settings.input_dropout)
        carried = (0, *settings.sizes)
        self.hidden = [
            Linear(inputs + before, size) for before, size in zip(carried, settings.sizes, strict=False)
        ]
        self.dropouts = [Dropout(rate) for rate in settings.dropouts]
        self.last = Linear(inputs + carried[-1], 1, initializer="zeros")

    def adapt(self, evidence: np.ndarray, labels: np.ndarray, power: float) -> None:
        """Standardises the inputs, and weighs them by their relevance. `evidence` is [rows, 2, size]."""
        self.standardise.adapt(evidence.reshape(labels.size, -1))
        spread = self.standardise.spread
        spread.assign(spread.numpy() / relevance(self.inputs_of(evidence), labels, power))

    def inputs_of(self, evidence: np.ndarray) -> np.ndarray:
        return np.asarray(self.standardise(evidence))

    def take_in(self, wide: WidePath, share: float) -> None:
        """The logit becomes a weighted mean with the wide path's, which the last skip connection carries."""
        kernel = (1 - share) * self.last.kernel.numpy()
        kernel[: len(wide.weights), 0] += share * wide.weights
        self.last.kernel.assign(kernel)
        assert self.last.bias is not None
        self.last.bias.assign((1 - share) * self.last.bias.numpy() + share * wide.bias)

    def call(self, evidence: Tensor, training: bool) -> Tensor:
        """[Q] the logit of TRUE."""
        joined = inputs = self.input_dropout(self.standardise(evidence), training)
        for linear, dropout in zip(self.hidden, self.dropouts, strict=True):
            joined = ops.concat([inputs, dropout(ops.relu(linear(joined)), training)], axis=1)
        return self.last(joined)[:, 0]
