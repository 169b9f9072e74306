"""What a transformer is asked for one window, and what it hands back."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class Request(NamedTuple):
    ids: np.ndarray  # [pieces] with the opening and the closing piece
    focus: np.ndarray  # [focus] the pieces whose attention is wanted


class Reading(NamedTuple):
    """Padding may follow the pieces and the focus that were asked for."""

    hidden: np.ndarray  # [pieces, L, D]
    paid: np.ndarray  # [focus, pieces, H] the attention that each focus piece pays
    received: np.ndarray  # [focus, pieces, H] and is paid


def reading_of(states: Sequence[np.ndarray], around: Sequence[np.ndarray]) -> Reading:
    """`around` has two arrays a layer: [heads, focus, pieces] paid, then [heads, pieces, focus] received."""
    return Reading(
        np.stack(states, axis=1),
        np.concatenate(around[::2]).transpose(1, 2, 0),
        np.concatenate(around[1::2]).transpose(2, 1, 0),
    )
