"""Quantises the encoder to int8, after evening out each product's input.

A few channels are many times larger than the rest, and would use up the 256 steps. So each channel is centred
and rescaled, and the weights and the bias undo that (after Xiao et al. 2023, SmoothQuant).
"""

from importlib.resources import files

import numpy as np

from e2e_coref.encoder.adapters import Adapters
from e2e_coref.encoder.graph import Graph, Value
from e2e_coref.encoder.session import Session
from e2e_coref.encoder.subwords import SubwordTokeniser
from e2e_coref.encoder.transformer import Blocks, Dense, transformer_graph
from e2e_coref.encoder.weights import Affine, Architecture, EncoderWeights, Layer
from e2e_coref.settings import EncoderSettings

_SMOOTHED = ("qkv", "attention_output", "intermediate")
"""The input of "output" is sparse, and its outliers are whole subwords, which have scales of their own."""
_TINY = np.float32(1e-12)
_WIDEST_RESCALING = 30
_LEAST_REACH = np.array([0.5], np.float32)
"""GELU's dip below zero is not scaled up by more than this allows."""


def int8_graph(
    weights: EncoderWeights, tokeniser: SubwordTokeniser, settings: EncoderSettings, adapters: Adapters | None
) -> bytes:
    """The size of each channel is measured on calibration.txt, which is model-written and all invented."""
    graph, norm, architecture = Graph(), Graph(), weights.architecture
    blocks = Blocks(norm, architecture)
    normalise = Session(norm.serialised([blocks.normalise(blocks.subwords, weights.input_norm())]))
    texts = files(__package__).joinpath("calibration.txt").read_text(encoding="utf-8").splitlines()
    samples = [
        normalise(weights.embed(tokeniser.window_of(text, architecture.max_subwords)))[0] for text in texts
    ]

    def products(layer: Layer) -> Dense:
        samples[:], typical = _observe(architecture, layer, samples)
        return lambda name, values: _product(graph, values, layer[name], typical.get(name))

    return transformer_graph(graph, weights, settings, adapters, products)


def _observe(
    architecture: Architecture, layer: Layer, samples: list[np.ndarray]
) -> tuple[list[np.ndarray], dict[str, np.ndarray]]:
    """Runs one layer in float32. Gives its output for each sample, and all that each product was given."""
    graph, given = Graph(), {}

    def dense(name: str, values: Value) -> Value:
        given[name] = values
        return graph.dense(values, *layer[name])

    blocks = Blocks(graph, architecture)
    output = blocks.update(blocks.subwords, *blocks.attend(blocks.subwords, dense), dense, layer)
    session = Session(graph.serialised([output, *(given[name] for name in _SMOOTHED)]))
    outputs, *inputs = zip(*map(session, samples), strict=True)
    return list(outputs), dict(zip(_SMOOTHED, map(np.concatenate, inputs), strict=True))


def _product(graph: Graph, values: Value, affine: Affine, sample: np.ndarray | None) -> Value:
    """`sample` [tokens, inputs] is typical of `values`. Without it they are GELU's, evened out by token."""
    weight, bias = affine
    if sample is None:
        reach = graph.apply("Max", graph.apply("ReduceMax", values, np.array([1])), _LEAST_REACH)
        product = graph.int8_dense(graph.apply("Div", values, reach), *_rounded(weight))
        return graph.apply("Add", graph.apply("Mul", product, reach), bias)
    centre = sample.mean(axis=0)
    spread = _spread(np.abs(sample - centre).max(axis=0), weight)
    values = graph.apply("Mul", graph.apply("Sub", values, centre), 1 / spread)
    return graph.int8_dense(values, *_rounded(weight * spread), bias + weight @ centre)


def _spread(reach: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """What to divide each channel by, so that the input and the weights share its difficulty equally."""
    weight_size = np.sqrt(np.square(weight).mean(axis=0))
    spread = np.sqrt((reach + _TINY) / (weight_size + _TINY))
    # Bounded, for a channel that is silent in the sample or that no weight reads.
    return np.clip(spread / np.median(spread), 1 / _WIDEST_RESCALING, _WIDEST_RESCALING)


def _rounded(weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Without VNNI, x86 adds neighbouring products in 16 bits, so the sum of their weights must fit too."""
    pairs = np.abs(weight.reshape(len(weight), -1, 2).sum(axis=2))
    scales = np.maximum(np.maximum(np.abs(weight).max(axis=1), pairs.max(axis=1)), _TINY) / 127
    return np.rint(weight / scales[:, None]).astype(np.int8), scales
