"""Runs the encoder's graph on windows of subwords, in either precision."""

import hashlib
import json
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from e2e_coref.encoder.adapters import Adapters
from e2e_coref.encoder.files import checksum
from e2e_coref.encoder.session import Session, has_gpu
from e2e_coref.encoder.subwords import SubwordTokeniser
from e2e_coref.encoder.weights import EncoderWeights
from e2e_coref.jobs import backlog
from e2e_coref.precision import Precision
from e2e_coref.runtime import once_a_process, thread_count
from e2e_coref.settings import EncoderSettings
from gapcoref.data_prep.corpora.download import converted_folder
from gapcoref.data_prep.utilities.atomic import atomic_path
from gapcoref.data_prep.utilities.errors import GapcorefError, warn
from gapcoref.data_prep.utilities.progress import log

_INT8_RECIPE = 3
"""Raise it with any change to the conversion, so that older files are not used."""


class WindowInput(NamedTuple):
    ids: np.ndarray  # [subwords] with the opening and the closing subword
    focus: np.ndarray  # [focus] the subwords whose attention is wanted


class WindowOutput(NamedTuple):
    hidden: np.ndarray  # [subwords, L, D]
    attention: list[np.ndarray]
    """For each layer: what the focus pays [heads, focus, subwords], then is paid [heads, subwords, focus]."""

    def around(self, focus: slice, subwords: slice) -> tuple[np.ndarray, np.ndarray]:
        """[focus * subwords, H] the attention that each of the focus pays these subwords, and receives."""
        paid = np.concatenate([layer[:, focus, subwords] for layer in self.attention[::2]])
        received = np.concatenate([layer[:, subwords, focus] for layer in self.attention[1::2]])
        heads = len(paid)
        return paid.transpose(1, 2, 0).reshape(-1, heads), received.transpose(2, 1, 0).reshape(-1, heads)


class Runner:
    """Each window is a call of its own: int8 shares a scale within a call, so a batch would matter."""

    def __init__(
        self,
        weights: EncoderWeights,
        tokeniser: SubwordTokeniser,
        settings: EncoderSettings,
        adapters: Adapters | None,
        precision: Precision,
        checksums: dict[str, str],
    ):
        self._weights, self._settings, self._is_int8 = weights, settings, precision == "int8"
        self._on_gpu = not self._is_int8 and has_gpu()
        if self._is_int8:
            open_session = partial(Session, self._int8_graph(tokeniser, adapters, checksums))
        else:
            from e2e_coref.encoder.graph import Graph
            from e2e_coref.encoder.transformer import float32_products, transformer_graph

            graph = Graph(feed_weights=not self._on_gpu)
            written = transformer_graph(graph, weights, settings, adapters, partial(float32_products, graph))
            open_session = partial(Session, written, graph.fed, gpu=self._on_gpu)
        self._session = open_session()
        # In int8 it holds the weights a second time, so it waits until there is work for it.
        self._on_one_core = once_a_process(partial(open_session, one_thread=True))

    def reader(self, lengths: Sequence[int]) -> Callable[[WindowInput], WindowOutput]:
        """For windows of these lengths. Given work for all cores, each reads its own and waits for none."""
        cores = thread_count()
        is_shared = self._on_gpu or cores == 1 or sum(lengths) / max(lengths) + backlog() < cores
        return partial(self._read, self._session if is_shared else self._on_one_core())

    def _read(self, session: Session, request: WindowInput) -> WindowOutput:
        outputs = session(self._weights.embed(request.ids), request.focus.astype(np.int32))
        layers = len(self._settings.layers)
        return WindowOutput(np.stack(outputs[:layers], axis=1), outputs[layers:])

    def _int8_graph(
        self, tokeniser: SubwordTokeniser, adapters: Adapters | None, checksums: dict[str, str]
    ) -> Path | bytes:
        """Kept on disk under its own checksum. A missing or damaged file is made again."""
        settings = self._settings
        recipe = json.dumps([_INT8_RECIPE, checksums, settings.depth, settings.layers]).encode()
        folder = converted_folder() / f"{Path(settings.name).name}-{hashlib.sha256(recipe).hexdigest()[:12]}"
        for path in folder.glob("*.onnx"):
            if checksum(path) == path.stem:
                return path
        from e2e_coref.encoder.int8 import int8_graph

        log.info("Converting the encoder %s to int8, once.", settings.name)
        graph = int8_graph(self._weights, tokeniser, settings, adapters)
        path = folder / f"{hashlib.sha256(graph).hexdigest()}.onnx"
        try:
            with atomic_path(path) as written:
                written.write_bytes(graph)
        except (GapcorefError, OSError) as error:
            warn(
                f"the int8 encoder cannot be kept, so every start converts it again ({error}). "
                "Set GAPCOREF_HOME to a folder that can be written."
            )
            return graph
        return path
