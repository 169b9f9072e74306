"""The encoder's windows over a batch, with the indices that pool their subwords into words and bands."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from e2e_coref.encoder.joining import BAND, WORDS_BEFORE, band_words, pronouns_kept
from e2e_coref.encoder.subwords import EncoderInput, Subwords, windows
from e2e_coref.ops import Tensor
from e2e_coref.scores import IMPOSSIBLE
from e2e_coref.settings import EncoderSettings


class Windows(NamedTuple):
    """Subwords lie end to end, so that nothing but attention meets padding. The longest window has S."""

    states: Tensor  # [T, D] the last frozen layer's
    slots: Tensor  # [windows, S] the subword in each slot
    padding: Tensor  # [windows, S] 0, or IMPOSSIBLE
    places: Tensor  # [T] each subword's place in the flattened `slots`
    subwords_of_words: Tensor  # [M] with `words`, every pair of a word and one of its subwords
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
    subwords_of_words, words, cells = [], [], [np.zeros((4, 0), int)]
    words_before = pronouns_before = 0
    for text, stored, crop in zip(texts, states, crops, strict=True):
        owners, subwords = _subwords_of(text.subwords, crop)
        first_pronoun, stop_pronoun = np.searchsorted(text.pronouns, (crop.start, crop.stop))
        place_of, unread = np.zeros(len(text.subwords.ids), int), stored
        for window in windows(len(text.subwords.ids), settings.window - 2, settings.overlap):
            own, unread = np.split(unread, [window.stop - window.start + 2])
            if window.keep_stop <= subwords.min() or subwords.max() < window.keep_start:
                continue
            kept = np.arange(window.keep_start, window.keep_stop)
            place_of[kept] = sum(map(len, parts)) + 1 + kept - window.start
            pronouns = [each for each in pronouns_kept(text, window) if first_pronoun <= each < stop_pronoun]
            for row, pronoun in enumerate(pronouns):
                word = text.pronouns[pronoun]
                near, sources = _subwords_of(text.subwords, band_words(word, text.subwords, window))
                cell = (pronouns_before + pronoun - first_pronoun) * BAND + near - word + WORDS_BEFORE
                cells.append(np.stack(np.broadcast_arrays(len(parts), row, 1 + sources - window.start, cell)))
            focus.append(1 + text.subwords.first[text.pronouns[pronouns]] - window.start)
            parts.append(own)
        subwords_of_words.append(place_of[subwords])
        words.append(words_before + owners - crop.start)
        words_before += crop.stop - crop.start
        pronouns_before += stop_pronoun - first_pronoun

    lengths = np.array([len(part) for part in parts])
    is_subword = np.arange(lengths.max()) < lengths[:, None]
    width = max(1, *map(len, focus))
    *source, band_cells = np.concatenate(cells, axis=1)
    return Windows(
        states=np.concatenate(parts),
        slots=np.where(is_subword, is_subword.cumsum().reshape(is_subword.shape) - 1, 0),
        padding=np.where(is_subword, 0, IMPOSSIBLE).astype(np.float32),
        places=np.flatnonzero(is_subword),
        subwords_of_words=np.concatenate(subwords_of_words),
        words=np.concatenate(words),
        focus=np.array([np.pad(slots, (0, width - len(slots))) for slots in focus], int),
        band_sources=np.ravel_multi_index(source, (len(parts), width, lengths.max())),
        band_cells=band_cells,
    )


def _subwords_of(subwords: Subwords, words: slice) -> tuple[np.ndarray, np.ndarray]:
    """Every pair of one of these words and one of its subwords."""
    first, counts = subwords.first[words], subwords.stop[words] - subwords.first[words]
    within = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
    return np.repeat(words.start + np.arange(len(first)), counts), np.repeat(first, counts) + within
