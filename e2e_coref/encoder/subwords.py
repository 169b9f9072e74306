"""Words to subwords, and subwords to overlapping windows."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer

from gapcoref.data_prep.core.documents import Document, spaces_after
from gapcoref.data_prep.english.words import plain_form
from gapcoref.data_prep.utilities.errors import ModelError


@dataclass(frozen=True)
class Subwords:
    """A text's subwords. A subword may serve two words, as " don" does for "do" and "n't"."""

    ids: np.ndarray
    first: np.ndarray  # [N] each word's first subword
    stop: np.ndarray  # [N] one past its last

    def pool(self, reduce: np.ufunc, values: np.ndarray) -> np.ndarray:
        """Reduces `values`, one row a subword, to one row a word."""
        first, counts = self.first, self.stop - self.first
        pooled = values[first]
        for offset in range(1, counts.max(initial=0)):
            longer = np.flatnonzero(counts > offset)
            pooled[longer] = reduce(pooled[longer], values[first[longer] + offset])
        return pooled

    def mean(self, values: np.ndarray) -> np.ndarray:
        counts = (self.stop - self.first).astype(np.float32)
        return self.pool(np.add, values) / counts.reshape(-1, *[1] * (values.ndim - 1))


class SubwordTokeniser:
    def __init__(self, folder: Path):
        path = folder / "tokenizer.json"
        try:
            self._tokenizer = Tokenizer.from_file(str(path))
        except Exception as error:  # The library raises nothing narrower.
            raise ModelError(f"{path}: the encoder's vocabulary is damaged ({error})") from error
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True  # "</s>" in a user's text is only text.
        self.opening, self.closing = self._tokenizer.encode("").ids

    def window_of(self, text: str, longest: int) -> np.ndarray:
        """As much of raw text as fits one window, with the opening and the closing subword."""
        inner = self._tokenizer.encode(text, add_special_tokens=False).ids[: longest - 2]
        return np.array([self.opening, *inner, self.closing], np.int32)

    def split(self, document: Document) -> Subwords:
        """Splits the running text, spaced as it was written, since that is what the encoder has learned."""
        words = [plain_form(word) for word in document.words]
        parts = [word + " " * space for word, space in zip(words, spaces_after(document), strict=True)]
        starts = np.cumsum([0, *map(len, parts)])[:-1]
        encoding = self._tokenizer.encode("".join(parts).rstrip(), add_special_tokens=False)
        ids = np.array(encoding.ids or [self.closing], np.int32)
        offsets = np.array(encoding.offsets or [(0, 0)])
        # A vocabulary may drop a word altogether; it then borrows its neighbour's subword.
        first = np.minimum(np.searchsorted(offsets[:, 1], starts, side="right"), len(ids) - 1)
        stop = np.searchsorted(offsets[:, 0], starts + np.array([len(word) for word in words], int))
        return Subwords(ids, first, np.maximum(stop, first + 1))


class Window(NamedTuple):
    """The encoder reads subwords `start:stop`, and its output is kept for `keep_start:keep_stop`."""

    start: int
    stop: int
    keep_start: int
    keep_stop: int


def windows(length: int, size: int, overlap: int) -> Iterator[Window]:
    """Three quarters of each overlap serve as left context, because antecedents mostly come first."""
    start = keep_start = 0
    while start + size < length:
        keep_stop = start + size - overlap // 4
        yield Window(start, start + size, keep_start, keep_stop)
        start, keep_start = start + size - overlap, keep_stop
    yield Window(start, length, keep_start, length)


class EncoderInput(NamedTuple):
    subwords: Subwords
    pronouns: np.ndarray  # [P] the words whose attention is kept, in order
