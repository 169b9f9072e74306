"""Rounds a product's weights to int8, after evening out the channels of its input.

A few channels are many times larger than the rest, and would use up the 256 steps. So each channel is centred
and rescaled, and the weights and the bias undo that (after Xiao et al. 2023, SmoothQuant).
"""

import numpy as np

from e2e_coref.encoder.int8.graph import Graph, Value
from e2e_coref.encoder.tensors import Affine

_TINY = np.float32(1e-12)
_WIDEST_RESCALING = 30


def rounded_product(graph: Graph, values: Value, parts: Affine, sample: np.ndarray | None) -> list[Value]:
    """`sample` [pieces, inputs] is typical of `values`. Without it, the channels stay as they are."""
    weights, biases = parts
    if sample is not None:
        centre = sample.mean(axis=0)
        spread = _spread(np.abs(sample - centre).max(axis=0), weights)
        values = graph.multiply(graph.subtract(values, centre), 1 / spread)
        weights, biases = weights * spread, biases + weights @ centre
    return [
        graph.dense(values, graph.constant(*_rounded(weight)), bias)
        for weight, bias in zip(weights, biases, strict=True)
    ]


def _spread(reach: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """What to divide each channel by, so that the input and the weights share its difficulty equally."""
    weight_size = np.sqrt(np.square(weights).mean(axis=(0, 1)))
    spread = np.sqrt((reach + _TINY) / (weight_size + _TINY))
    # Bounded, for a channel that is silent in the sample or that no weight reads.
    return np.clip(spread / np.median(spread), 1 / _WIDEST_RESCALING, _WIDEST_RESCALING)


def _rounded(weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    scales = np.maximum(np.abs(weight).max(axis=1), _TINY) / 127
    return np.rint(weight / scales[:, None]).astype(np.int8), scales
