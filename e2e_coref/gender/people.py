"""Tells nouns for people from other nouns, by the encoder's input table."""

from functools import cached_property

import numpy as np

from e2e_coref.encoder.encoder import Encoder
from gapcoref.data_prep.documents import Document

_PEOPLE = (
    "person someone worker colleague friend expert employee specialist participant citizen member leader "
    "practitioner applicant enthusiast newcomer resident companion volunteer"
)
_OTHERS = (
    "thing object place building area tool device vehicle food material document furniture substance country",
    "event process situation story feeling result period day part kind action system group organization "
    "arrival quality",
    "new great small happy foreign careful distant ordinary wooden famous gentle unusual",
)
_LEAST_SCORE = 0.42
"""On each line from the mean of some others, at 0, to the people's, at 1."""
_MOST_REMEMBERED = 50_000


class PersonNouns:
    """It only decides whether a passage is worth reading again, so it may be rough."""

    def __init__(self, encoder: Encoder):
        self._encoder = encoder
        self._known: dict[str, bool] = {}

    def __contains__(self, word: object) -> bool:
        word = str(word)
        if (known := self._known.get(word)) is None:
            origins, directions = self._lines
            known = bool(((self._vectors([word]) - origins) * directions).sum(axis=1).min() >= _LEAST_SCORE)
            if len(self._known) < _MOST_REMEMBERED:
                self._known[word] = known
        return known

    @cached_property
    def _lines(self) -> tuple[np.ndarray, np.ndarray]:
        people, *others = (self._vectors(words.split()).mean(axis=0) for words in (_PEOPLE, *_OTHERS))
        steps = people - np.array(others)
        return np.array(others), steps / np.square(steps).sum(axis=1, keepdims=True)

    def _vectors(self, words: list[str]) -> np.ndarray:
        """Of words within a sentence: a text's first word has other pieces."""
        text = self._encoder.prepare(Document("", (("a", *words),)))
        vectors = self._encoder.static_vectors(text)[1:]
        return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
