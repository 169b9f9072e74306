"""How far each word is from the next and the last time that it, or a phrase that it ends, occurs."""

from collections.abc import Sequence

import numpy as np

_PHRASE_LENGTHS = (1, 2, 3)
_LIMITS = (1, 16, 64, 256)
REPEAT_KINDS, REPEAT_BUCKETS = 2 * len(_PHRASE_LENGTHS), len(_LIMITS) + 1


def repeat_buckets(words: Sequence[int]) -> np.ndarray:
    """[N, REPEAT_KINDS]: for each length of phrase, back and then forward. Bucket 0 is never."""
    distances = np.zeros((len(words), len(_PHRASE_LENGTHS), 2), int)
    for kind, length in enumerate(_PHRASE_LENGTHS):
        last_seen: dict[tuple[int, ...], int] = {}
        for end in range(length - 1, len(words)):
            phrase = tuple(words[end + 1 - length : end + 1])
            if (earlier := last_seen.get(phrase)) is not None:
                distances[end, kind, 0] = distances[earlier, kind, 1] = end - earlier
            last_seen[phrase] = end
    return np.digitize(distances, _LIMITS).reshape(-1, REPEAT_KINDS).astype(np.int32)
