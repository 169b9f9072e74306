"""Lets training start from a model with less of it: fewer encoder layers, or no second order."""

import numpy as np

from e2e_coref.settings import EncoderSettings, RankerSettings
from e2e_coref.weights import Arrays

_ATTENTION = "pair_features.attention.summary.kernel"


def trimmed(weights: Arrays, stored_depth: int, encoder: EncoderSettings, ranker: RankerSettings) -> Arrays:
    """The ranker's weights, without those that these settings have no use for."""
    kept = {
        name: array
        for name, array in weights.items()
        if ranker.refinements or not name.startswith("refinement.")
    }
    if encoder.depth < stored_depth and _ATTENTION in kept:
        size = kept[_ATTENTION].shape[1]
        # [paid and received, layers, heads, D]
        by_layer = kept[_ATTENTION].reshape(2, stored_depth, -1, size)
        kept[_ATTENTION] = np.reshape(by_layer[:, : encoder.depth], (-1, size))
    return kept
