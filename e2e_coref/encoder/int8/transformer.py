"""Reads windows with the int8 graph, which is converted on first use."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import astuple
from pathlib import Path

import numpy as np

from e2e_coref.encoder.files import Architecture
from e2e_coref.encoder.int8.sample_text import SAMPLE_TEXTS
from e2e_coref.encoder.int8.store import kept_or_made
from e2e_coref.encoder.onnx_graphs.session import Session
from e2e_coref.encoder.pieces import PieceTokeniser
from e2e_coref.encoder.readings import Reading, Request, reading_of
from e2e_coref.encoder.tensors import fingerprint, open_weights, position_vectors
from e2e_coref.settings import EncoderSettings
from gapcoref.data_prep.download import converted_folder
from gapcoref.data_prep.progress import log

_RECIPE = 1
"""Raise it with any change to the conversion, so that older files are not used."""


class Int8Transformer:
    def __init__(
        self,
        folder: Path,
        architecture: Architecture,
        table: np.ndarray,
        settings: EncoderSettings,
        tokeniser: PieceTokeniser,
    ):
        self._table, kept = table, sorted(set(settings.layers))
        self._states = [kept.index(layer) for layer in settings.layers]
        with open_weights(folder) as read:
            self._positions = position_vectors(read, architecture)

        def converted() -> bytes:
            from e2e_coref.encoder.int8.conversion import convert

            log.info("Converting the encoder %s to int8, once.", settings.name)
            samples = [tokeniser.window_of(text, architecture.max_pieces) for text in SAMPLE_TEXTS]
            return convert(folder, architecture, settings, list(map(self._embedded, samples)))

        recipe = [_RECIPE, fingerprint(folder), astuple(architecture), settings.depth, kept]
        digest = hashlib.sha256(json.dumps(recipe).encode()).hexdigest()
        path = converted_folder() / f"{Path(settings.name).name}-{digest[:12]}" / "int8.onnx"
        self._session = Session(kept_or_made(path, converted))

    def __call__(self, requests: Sequence[Request]) -> Iterator[Reading]:
        """One window at a time: the rounding scale is shared, so a result would depend on its batch."""
        return (self._read(*request) for request in requests)

    def _read(self, ids: np.ndarray, focus: np.ndarray) -> Reading:
        outputs = self._session(self._embedded(ids), focus.astype(np.int32))
        return reading_of([outputs[index] for index in self._states], outputs[max(self._states) + 1 :])

    def _embedded(self, ids: np.ndarray) -> np.ndarray:
        return self._table[ids] + self._positions[: len(ids)]
