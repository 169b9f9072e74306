"""Documents to the language model's word vectors and the attention around their pronouns."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from data_prep.documents import Document
from data_prep.errors import SettingError
from data_prep.pronouns import THIRD_PERSON
from e2e_coref.encoder.files import encoder_folder, read_architecture
from e2e_coref.encoder.pieces import Pieces, PieceTokeniser, Window, windows
from e2e_coref.encoder.transformer import Transformer, TransformerOutput, open_weights
from e2e_coref.settings import EncoderSettings

WORDS_BEFORE, WORDS_AFTER = 128, 63
BAND = WORDS_BEFORE + 1 + WORDS_AFTER
"""Attention is kept for this band of words around each pronoun; whole maps would not fit on a disk."""

_PIECES_A_BATCH = 1024


class EncoderInput(NamedTuple):
    pieces: Pieces
    pronouns: np.ndarray  # [P] the words whose attention is kept, in order


@dataclass(frozen=True)
class Encoding:
    """Always float16, so that a model gives the same answer with and without the cache."""

    vectors: np.ndarray  # [N, L, D] the mean of each word's pieces
    attention: np.ndarray  # [P, B, 2H] what the pronoun pays each word; then the most that the word pays it


class Encoder:
    def __init__(self, settings: EncoderSettings, *, folder: Path | None = None):
        """`folder` holds the encoder's files, in place of the name in the settings."""
        self.settings, self.bundled = settings, folder is not None
        self.folder = encoder_folder(str(folder.resolve()) if folder else settings.name, settings.revision)
        self.architecture = read_architecture(self.folder)
        for key, limit in (("depth", self.architecture.layers), ("window", self.architecture.max_pieces)):
            if getattr(settings, key) > limit:
                raise SettingError(
                    f"encoder.{key} is at most {limit} for {settings.name}, not {getattr(settings, key)}"
                )
        self._tokeniser = PieceTokeniser(self.folder)
        self._transformer: Transformer | None = None
        self._loading = threading.Lock()

    @property
    def heads(self) -> int:
        return self.settings.depth * self.architecture.heads

    @cached_property
    def table(self) -> np.ndarray:
        with open_weights(self.folder) as read:
            return read("embeddings.word_embeddings.weight")

    def prepare(self, document: Document, also_pronouns: Iterable[int] = ()) -> EncoderInput:
        found = {index for index, word in enumerate(document.words) if word.lower() in THIRD_PERSON}
        pronouns = np.array(sorted(found.union(also_pronouns)), np.int32)
        return EncoderInput(self._tokeniser.split(document), pronouns)

    def encode(self, inputs: Sequence[EncoderInput]) -> list[Encoding]:
        """Reads each text in overlapping windows, batched by length across the texts."""
        settings = self.settings
        shape = (len(settings.layers), self.architecture.width)
        hidden = [np.empty((len(text.pieces.ids), *shape), np.float32) for text in inputs]
        attention = [np.zeros((len(text.pronouns), BAND, 2 * self.heads), np.float16) for text in inputs]
        readings = [
            (index, window)
            for index, text in enumerate(inputs)
            for window in windows(len(text.pieces.ids), settings.window - 2, settings.overlap)
        ]
        for batch in _batches_by_length(readings):
            output = self._read([(inputs[index], window) for index, window in batch])
            for row, (index, window) in enumerate(batch):
                inner = slice(1, 1 + window.stop - window.start)
                kept = slice(window.keep_start - window.start, window.keep_stop - window.start)
                hidden[index][window.keep_start : window.keep_stop] = output.hidden[row, inner][kept]
                for slot, pronoun in enumerate(_pronouns_kept(inputs[index], window)):
                    paid, received = output.paid[row, slot, inner], output.received[row, slot, inner]
                    _fill_band(attention[index], inputs[index], pronoun, window, paid, received)
        return [
            Encoding(text.pieces.mean(states).astype(np.float16), bands)
            for text, states, bands in zip(inputs, hidden, attention, strict=True)
        ]

    def _read(self, batch: Sequence[tuple[EncoderInput, Window]]) -> TransformerOutput:
        with self._loading:
            if self._transformer is None:
                self._transformer = Transformer(
                    self.folder, self.architecture, self.table, self.settings.depth
                )
        lengths = np.array([window.stop - window.start + 2 for _, window in batch])
        kept = [text.pronouns[_pronouns_kept(text, window)] for text, window in batch]
        ids = np.full((len(batch), lengths.max()), self._tokeniser.closing, np.int32)
        ids[:, 0] = self._tokeniser.opening
        focus = np.zeros((len(batch), max(1, *map(len, kept))), np.int32)
        for row, (text, window) in enumerate(batch):
            ids[row, 1 : lengths[row] - 1] = text.pieces.ids[window.start : window.stop]
            focus[row, : len(kept[row])] = text.pieces.first[kept[row]] - window.start + 1
        return self._transformer(ids, lengths, focus, self.settings.layers)


def _pronouns_kept(text: EncoderInput, window: Window) -> np.ndarray:
    first_pieces = text.pieces.first[text.pronouns]
    return np.arange(*np.searchsorted(first_pieces, (window.keep_start, window.keep_stop)))


def _batches_by_length(readings: list[tuple[int, Window]]) -> Iterator[list[tuple[int, Window]]]:
    readings = sorted(readings, key=lambda reading: reading[1].start - reading[1].stop)
    while readings:
        longest = readings[0][1].stop - readings[0][1].start + 2
        size = max(1, _PIECES_A_BATCH // longest)
        yield readings[:size]
        readings = readings[size:]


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
    bands[pronoun, first - word + WORDS_BEFORE :][: len(pooled)] = pooled
