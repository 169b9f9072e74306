"""The encoder's windows over a batch, with the indices that pool their pieces into words and bands."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from e2e_coref.encoder.encoder import BAND, WORDS_BEFORE, band_words, pronouns_kept
from e2e_coref.encoder.pieces import EncoderInput, Pieces, windows
from e2e_coref.ops import Tensor
from e2e_coref.scores import IMPOSSIBLE
from e2e_coref.settings import EncoderSettings


class Windows(NamedTuple):
    """Pieces lie end to end, so that nothing but attention meets padding. The longest window has S."""

    states: Tensor  # [T, D] the last frozen layer's
    slots: Tensor  # [windows, S] the piece in each slot
    padding: Tensor  # [windows, S] 0, or IMPOSSIBLE
    places: Tensor  # [T] each piece's place in the flattened `slots`
    word_pieces: Tensor  # [M] with `words`, every pair of a word and one of its pieces
    words: Tensor  # [M]
    focus: Tensor  # [windows, F] the slots of the pronouns
    band_sources: Tensor  # [Q] places in the flattened [windows, F, S]
    band_cells: Tensor  # [Q] and where each goes in the flattened [P, B]


def make_windows(
    texts: Sequence[EncoderInput],
    states: Sequence[np.ndarray],
    crops: Sequence[slice],
    settings: EncoderSettings,
) -> Windows:
    """Of each text, `states` are those of all its windows, and only the words in `crops` are wanted."""
    parts: list[np.ndarray] = []
    focus: list[np.ndarray] = []
    word_pieces, words, cells = [], [], [np.zeros((4, 0), int)]
    words_before = pronouns_before = 0
    for text, stored, crop in zip(texts, states, crops, strict=True):
        owners, pieces = _pieces_of(text.pieces, crop)
        first_pronoun, stop_pronoun = np.searchsorted(text.pronouns, (crop.start, crop.stop))
        place_of, unread = np.zeros(len(text.pieces.ids), int), stored
        for window in windows(len(text.pieces.ids), settings.window - 2, settings.overlap):
            own, unread = np.split(unread, [window.stop - window.start + 2])
            if window.keep_stop <= pieces.min() or pieces.max() < window.keep_start:
                continue
            kept = np.arange(window.keep_start, window.keep_stop)
            place_of[kept] = sum(map(len, parts)) + 1 + kept - window.start
            pronouns = [each for each in pronouns_kept(text, window) if first_pronoun <= each < stop_pronoun]
            for row, pronoun in enumerate(pronouns):
                word = text.pronouns[pronoun]
                near, sources = _pieces_of(text.pieces, band_words(word, text.pieces, window))
                cell = (pronouns_before + pronoun - first_pronoun) * BAND + near - word + WORDS_BEFORE
                cells.append(np.stack(np.broadcast_arrays(len(parts), row, 1 + sources - window.start, cell)))
            focus.append(1 + text.pieces.first[text.pronouns[pronouns]] - window.start)
            parts.append(own)
        word_pieces.append(place_of[pieces])
        words.append(words_before + owners - crop.start)
        words_before += crop.stop - crop.start
        pronouns_before += stop_pronoun - first_pronoun

    lengths = np.array([len(part) for part in parts])
    is_piece = np.arange(lengths.max()) < lengths[:, None]
    width = max(1, *map(len, focus))
    *source, band_cells = np.concatenate(cells, axis=1)
    return Windows(
        states=np.concatenate(parts),
        slots=np.where(is_piece, is_piece.cumsum().reshape(is_piece.shape) - 1, 0),
        padding=np.where(is_piece, 0, IMPOSSIBLE).astype(np.float32),
        places=np.flatnonzero(is_piece),
        word_pieces=np.concatenate(word_pieces),
        words=np.concatenate(words),
        focus=np.array([np.pad(slots, (0, width - len(slots))) for slots in focus], int),
        band_sources=np.ravel_multi_index(source, (len(parts), width, lengths.max())),
        band_cells=band_cells,
    )


def _pieces_of(pieces: Pieces, words: slice) -> tuple[np.ndarray, np.ndarray]:
    """Every pair of one of these words and one of its pieces."""
    first, counts = pieces.first[words], pieces.stop[words] - pieces.first[words]
    within = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
    return np.repeat(words.start + np.arange(len(first)), counts), np.repeat(first, counts) + within
