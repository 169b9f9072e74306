"""What a transformer is asked for one window, and what it hands back."""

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
