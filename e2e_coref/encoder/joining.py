"""Joins the encoder's readings of a text's windows into word vectors, and a band of attention a pronoun."""

from collections.abc import Sequence
from itertools import count

import numpy as np

from e2e_coref.encoder.cache import Encoding
from e2e_coref.encoder.runner import WindowOutput
from e2e_coref.encoder.subwords import EncoderInput, Subwords, Window

WORDS_BEFORE, WORDS_AFTER = 128, 63
BAND = WORDS_BEFORE + 1 + WORDS_AFTER
"""Attention is kept for this band of words around each pronoun; whole maps would not fit on a disk."""
_PRONOUNS_AT_ONCE = 16


class WindowJoiner:
    """Threads may add the windows in any order. The one that adds the last makes the encoding."""

    encoding: Encoding

    def __init__(
        self,
        text: EncoderInput,
        windows: Sequence[Window],
        shape: tuple[int, int],
        heads: int,
        keep_states: bool,
    ):
        """`shape` is that of a subword's vectors: layers and width."""
        self.text, self.windows, self._keep_states = text, windows, keep_states
        self._hidden = np.empty((len(text.subwords.ids), *shape), np.float32)
        self._attention = np.zeros((len(text.pronouns), BAND, 2 * heads), np.float16)
        self._states: dict[Window, np.ndarray] = {}
        self._added = count(1)

    def add(self, window: Window, reading: WindowOutput) -> None:
        kept = slice(1 + window.keep_start - window.start, 1 + window.keep_stop - window.start)
        self._hidden[window.keep_start : window.keep_stop] = reading.hidden[kept]
        if self._keep_states:
            self._states[window] = reading.hidden[:, -1].astype(np.float16)
        pronouns = pronouns_kept(self.text, window)
        for first in range(0, len(pronouns), _PRONOUNS_AT_ONCE):
            self._fill_bands(pronouns[first : first + _PRONOUNS_AT_ONCE], first, window, reading)
        if next(self._added) == len(self.windows):
            vectors = self.text.subwords.mean(self._hidden).astype(np.float16)
            states = [np.concatenate([self._states[own] for own in self.windows])] if self._states else []
            self.encoding = Encoding(vectors, self._attention, *states)
            del self._hidden, self._states

    def _fill_bands(
        self, pronouns: np.ndarray, first_focus: int, window: Window, reading: WindowOutput
    ) -> None:
        """Pools some pronouns' attention from subwords to words. Words outside the window keep zero."""
        subwords, inside = self.text.subwords, _words_in(self.text.subwords, window)
        words = self.text.pronouns[pronouns, None] + np.arange(-WORDS_BEFORE, WORDS_AFTER + 1)
        rows, places = np.nonzero((inside.start <= words) & (words < inside.stop))
        if not len(rows):
            return
        words = words[rows, places]
        start, stop = subwords.first[words.min()], subwords.stop[words].max()
        paid, received = reading.around(
            slice(first_focus, first_focus + len(pronouns)),
            slice(1 + start - window.start, 1 + stop - window.start),
        )
        shift = rows * (stop - start) - start
        cells = Subwords(subwords.ids, subwords.first[words] + shift, subwords.stop[words] + shift)
        pooled = np.concatenate([cells.pool(np.add, paid), cells.pool(np.maximum, received)], axis=1)
        self._attention[pronouns[rows], places] = _on_float16_steps(pooled).astype(np.float16)


def pronouns_kept(text: EncoderInput, window: Window) -> np.ndarray:
    first_subwords = text.subwords.first[text.pronouns]
    return np.arange(*np.searchsorted(first_subwords, (window.keep_start, window.keep_stop)))


def band_words(pronoun: int, subwords: Subwords, window: Window) -> slice:
    """The words of a pronoun's band that lie wholly in its window."""
    inside = _words_in(subwords, window)
    return slice(max(pronoun - WORDS_BEFORE, inside.start), min(pronoun + WORDS_AFTER + 1, inside.stop))


def _words_in(subwords: Subwords, window: Window) -> range:
    return range(
        np.searchsorted(subwords.first, window.start), np.searchsorted(subwords.stop, window.stop, "right")
    )


def _on_float16_steps(shares: np.ndarray) -> np.ndarray:
    """Rounds the tiny shares as float16 would. NumPy's cast is over ten times slower where it underflows."""
    half = np.float32(0.5)  # Around it, float32's steps are float16's smallest.
    return np.where(shares < np.finfo(np.float16).smallest_normal, (shares + half) - half, shares)
