"""Side heads: small networks for other tasks than coreference, over layers of the encoder that never learn.

A head knows nothing of the ranker, so it serves every model whose encoder gives those layers unchanged.
"""

from typing import Any, ClassVar

import numpy as np

from e2e_coref.encoder.encoder import Encoder
from e2e_coref.features import Features
from e2e_coref.settings import EncoderSettings
from e2e_coref.weights import Block


class SideHead(Block):
    name: ClassVar[str]
    """Of its weights' file, its entry in a manifest, its group of settings and its training stage."""
    settings_type: ClassVar[Any]
    """A dataclass that has `layers`, the encoder's layers that the head reads."""

    def __init__(self, settings: Any, encoder: EncoderSettings, width: int):
        """`encoder` is the one whose vectors it will be given, each `width` wide."""
        super().__init__()
        self.settings = settings
        self._columns = [encoder.layers.index(layer) for layer in settings.layers]
        self.own_encoder: Encoder | None = None
        """That of a borrowed head, if the model's encoder does not give the layers that the head reads."""

    def inputs(self, features: Features) -> np.ndarray:
        """[N, its layers, D] for a text that the model's encoder has read."""
        if not (encoder := self.own_encoder):
            return self.own_layers(features.vectors)
        return self.own_layers(encoder.encode([encoder.prepare(features.document)])[0].vectors)

    def own_layers(self, vectors: np.ndarray) -> np.ndarray:
        """[N, its layers, D] from `Features.vectors`."""
        return vectors[:, self._columns]


def why_unreadable(layers: tuple[int, ...], encoder: EncoderSettings) -> str:
    """Why this encoder does not give these layers as they were published; "" if it does."""
    if not set(layers) <= set(encoder.layers):
        return f"it reads the layers {list(layers)}, and encoder.layers is {list(encoder.layers)}"
    if encoder.adapter_rank and (first := min(encoder.adapter_layers)) <= max(layers):
        return f"it reads the layers {list(layers)}, which an adapter on layer {first} would change"
    return ""
