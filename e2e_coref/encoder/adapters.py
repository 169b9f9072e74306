"""Low-rank adapters (Hu et al. 2022): each matrix W of the chosen layers acts as W + scale * down @ up."""

import hashlib

import numpy as np

from e2e_coref import ops
from e2e_coref.encoder.weights import EncoderWeights, Layer
from e2e_coref.ops import Tensor
from e2e_coref.settings import EncoderSettings
from e2e_coref.weights import Block, get_weights

_SCALE = 2.0


class LowRank(Block):
    def __init__(self, inputs: int, outputs: int, rank: int, scale: float = _SCALE):
        super().__init__()
        self.scale = scale
        self.down = self.add_weight(shape=(inputs, rank), initializer=(3 * inputs) ** -0.5, name="adapter")
        # At zero, so that a new adapter changes nothing.
        self.up = self.add_weight(shape=(rank, outputs), initializer="zeros", name="adapter")

    def call(self, values: Tensor) -> Tensor:
        return ops.matmul(self.scale * ops.matmul(values, self.down), self.up)

    def matrix(self) -> np.ndarray:
        """[outputs, inputs], in float64 so that every machine rounds it alike."""
        return self.scale * (np.array(self.down, float) @ np.array(self.up, float)).T


class LayerAdapters(Block):
    """Each attribute adapts the layer's product of that name, whose outputs are those of its parts."""

    def __init__(self, weights: EncoderWeights, rank: int):
        super().__init__()
        width, intermediate = weights.architecture.width, weights.intermediate_size
        query = LowRank(width, width, rank, _SCALE * weights.query_scale)
        self.qkv = [query, LowRank(width, width, rank), LowRank(width, width, rank)]
        self.attention_output = [LowRank(width, width, rank)]
        self.intermediate = [LowRank(width, intermediate, rank)]
        self.output = [LowRank(intermediate, width, rank)]


class Adapters(Block):
    def __init__(self, settings: EncoderSettings, weights: EncoderWeights):
        super().__init__()
        self.layers = [LayerAdapters(weights, settings.adapter_rank) for _ in settings.adapter_layers]
        self._by_index = {
            layer - 1: own for layer, own in zip(settings.adapter_layers, self.layers, strict=True)
        }

    def of(self, index: int, product: str) -> list[LowRank]:
        return getattr(self._by_index.get(index), product, [])

    def merged(self, index: int, layer: Layer) -> Layer:
        """The layer with its adapters in its matrices, so that they cost nothing to run."""
        for product, (weight, _) in layer.items():
            if parts := self.of(index, product):
                weight += np.concatenate([part.matrix() for part in parts])
        return layer

    def checksum(self) -> str:
        digest = hashlib.sha256(ascii(list(self._by_index)).encode())
        for array in get_weights(self).values():
            digest.update(array.tobytes())
        return digest.hexdigest()
