"""Documents to the language model's word vectors and the attention around their pronouns."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from e2e_coref.encoder.files import encoder_folder, read_architecture
from e2e_coref.encoder.pieces import Pieces, PieceTokeniser, Window, windows
from e2e_coref.encoder.readings import Reading, Request
from e2e_coref.encoder.tensors import input_table
from e2e_coref.precision import Precision
from e2e_coref.settings import EncoderSettings
from gapcoref.data_prep.documents import Document
from gapcoref.data_prep.english import THIRD_PERSON
from gapcoref.data_prep.errors import SettingError

WORDS_BEFORE, WORDS_AFTER = 128, 63
BAND = WORDS_BEFORE + 1 + WORDS_AFTER
"""Attention is kept for this band of words around each pronoun; whole maps would not fit on a disk."""

_Network = Callable[[Sequence[Request]], Iterator[Reading]]


class EncoderInput(NamedTuple):
    pieces: Pieces
    pronouns: np.ndarray  # [P] the words whose attention is kept, in order


@dataclass(frozen=True)
class Encoding:
    """Always float16, so that a model gives the same answer with and without the cache."""

    vectors: np.ndarray  # [N, L, D] the mean of each word's pieces
    attention: np.ndarray  # [P, B, 2H] what the pronoun pays each word; then the most that the word pays it


class Encoder:
    def __init__(
        self, settings: EncoderSettings, *, folder: Path | None = None, precision: Precision = "float32"
    ):
        """`folder` holds the encoder's files, in place of the name in the settings."""
        self.settings, self.bundled, self.precision = settings, folder is not None, precision
        self.folder = encoder_folder(str(folder.resolve()) if folder else settings.name, settings.revision)
        self.architecture = read_architecture(self.folder)
        for key, limit in (("depth", self.architecture.layers), ("window", self.architecture.max_pieces)):
            if getattr(settings, key) > limit:
                raise SettingError(
                    f"encoder.{key} is at most {limit} for {settings.name}, not {getattr(settings, key)}"
                )
        self._tokeniser = PieceTokeniser(self.folder)
        self._network: _Network | None = None
        self._loading = threading.Lock()

    @property
    def heads(self) -> int:
        return self.settings.depth * self.architecture.heads

    @cached_property
    def table(self) -> np.ndarray:
        return input_table(self.folder)

    def network(self) -> _Network:
        """Loaded on first use, as training from the feature cache never needs it."""
        with self._loading:
            if self._network is None:
                self._network = self._load()
            return self._network

    def _load(self) -> _Network:
        if self.precision == "int8":
            from e2e_coref.encoder.int8.transformer import Int8Transformer

            return Int8Transformer(self.folder, self.architecture, self.table, self.settings, self._tokeniser)
        from e2e_coref.backend import has_gpu
        from e2e_coref.encoder.float32 import Float32Transformer
        from e2e_coref.encoder.gpu import GpuTransformer

        transformer = GpuTransformer if has_gpu() else Float32Transformer
        return transformer(self.folder, self.architecture, self.table, self.settings)

    def prepare(self, document: Document, also_pronouns: Iterable[int] = ()) -> EncoderInput:
        found = {index for index, word in enumerate(document.words) if word.lower() in THIRD_PERSON}
        pronouns = np.array(sorted(found.union(also_pronouns)), np.int32)
        return EncoderInput(self._tokeniser.split(document), pronouns)

    def encode(self, inputs: Sequence[EncoderInput]) -> list[Encoding]:
        """Reads each text in overlapping windows."""
        settings = self.settings
        shape = (len(settings.layers), self.architecture.width)
        hidden = [np.empty((len(text.pieces.ids), *shape), np.float32) for text in inputs]
        attention = [np.zeros((len(text.pronouns), BAND, 2 * self.heads), np.float16) for text in inputs]
        places = [
            (index, window)
            for index, text in enumerate(inputs)
            for window in windows(len(text.pieces.ids), settings.window - 2, settings.overlap)
        ]
        places.sort(key=lambda place: place[1].start - place[1].stop)
        requests = [self._request(inputs[index], window) for index, window in places]
        for (index, window), reading in zip(places, self.network()(requests), strict=True):
            inner = slice(1, 1 + window.stop - window.start)
            kept = slice(window.keep_start - window.start, window.keep_stop - window.start)
            hidden[index][window.keep_start : window.keep_stop] = reading.hidden[inner][kept]
            for slot, pronoun in enumerate(_pronouns_kept(inputs[index], window)):
                paid, received = reading.paid[slot, inner], reading.received[slot, inner]
                _fill_band(attention[index], inputs[index], pronoun, window, paid, received)
        return [
            Encoding(text.pieces.mean(states).astype(np.float16), bands)
            for text, states, bands in zip(inputs, hidden, attention, strict=True)
        ]

    def _request(self, text: EncoderInput, window: Window) -> Request:
        inner, pronouns = (
            text.pieces.ids[window.start : window.stop],
            text.pronouns[_pronouns_kept(text, window)],
        )
        ids = np.concatenate([[self._tokeniser.opening], inner, [self._tokeniser.closing]])
        return Request(ids, text.pieces.first[pronouns] - window.start + 1)


def _pronouns_kept(text: EncoderInput, window: Window) -> np.ndarray:
    first_pieces = text.pieces.first[text.pronouns]
    return np.arange(*np.searchsorted(first_pieces, (window.keep_start, window.keep_stop)))


def _fill_band(
    bands: np.ndarray,
    text: EncoderInput,
    pronoun: int,
    window: Window,
    paid: np.ndarray,
    received: np.ndarray,
) -> None:
    """Pools one pronoun's attention from pieces to words. Words outside its window keep zero."""
    word, pieces = text.pronouns[pronoun], text.pieces
    first = max(word - WORDS_BEFORE, np.searchsorted(pieces.first, window.start))
    stop = min(word + WORDS_AFTER + 1, np.searchsorted(pieces.stop, window.stop, side="right"))
    local = Pieces(
        pieces.ids, pieces.first[first:stop] - window.start, pieces.stop[first:stop] - window.start
    )
    pooled = np.concatenate([local.pool(np.add, paid), local.pool(np.maximum, received)], axis=1)
    bands[pronoun, first - word + WORDS_BEFORE :][: len(pooled)] = _on_float16_steps(pooled)


def _on_float16_steps(shares: np.ndarray) -> np.ndarray:
    """Rounds the tiny shares as float16 would. NumPy's cast is over ten times slower where it underflows."""
    half = np.float32(0.5)  # Around it, float32's steps are float16's smallest.
    return np.where(shares < np.finfo(np.float16).smallest_normal, (shares + half) - half, shares)
