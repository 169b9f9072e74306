"""What the encoder's vocabulary and input table say of a word, whatever its context."""

from functools import cached_property, lru_cache

import numpy as np

from e2e_coref.encoder.encoder import Encoder
from e2e_coref.encoder.subwords import EncoderInput
from gapcoref.data_prep.core.documents import Document
from gapcoref.data_prep.english.gendered_words import NAMES

_PEOPLE = (
    "person someone worker colleague friend expert employee specialist participant citizen member leader "
    "practitioner applicant enthusiast newcomer resident companion volunteer"
)
_OTHERS = (
    "thing object place building area tool device vehicle food material document furniture substance country",
    "event process situation story feeling result period day part kind action system group organization "
    "arrival quality",
    "new great small happy foreign careful distant ordinary wooden famous gentle unusual",
    " ".join(name.lower() for pair in NAMES for name in pair),
)
_LEAST_AS_A_ROLE = 0.42
_NEUTRAL = (0.3, 0.7)
_MOST_REMEMBERED = 50_000


class Lexicon:
    """A word's vector is placed on a line from the mean of some words, at 0, to that of others, at 1."""

    def __init__(self, encoder: Encoder):
        self._encoder = encoder
        self.is_common = lru_cache(_MOST_REMEMBERED)(self._is_common)
        self.is_role = lru_cache(_MOST_REMEMBERED)(self._is_role)
        self.is_neutral_name = lru_cache(_MOST_REMEMBERED)(self._is_neutral_name)

    def _is_common(self, word: str) -> bool:
        """Whether English mostly writes it in lower case. The vocabulary is in order of frequency."""
        lower = self._rarity(word.lower())
        return lower[0] == 1 and lower < self._rarity(word)

    def _is_role(self, word: str) -> bool:
        """Whether it is a noun for a person, such as "nurse"."""
        people, *others = self._roles
        return all(self._place(word.lower(), other, people) >= _LEAST_AS_A_ROLE for other in others)

    def _is_neutral_name(self, word: str) -> bool:
        """Whether the encoder knows the name, and finds it about as much like men's as like women's."""
        name = word.capitalize()
        return (
            self._rarity(name)[0] == 1 and _NEUTRAL[0] < self._place(name, *self._first_names) < _NEUTRAL[1]
        )

    @cached_property
    def _roles(self) -> list[np.ndarray]:
        return [self._vectors(*words.split()).mean(axis=0) for words in (_PEOPLE, *_OTHERS)]

    @cached_property
    def _first_names(self) -> list[np.ndarray]:
        return [self._vectors(*names).mean(axis=0) for names in zip(*NAMES, strict=True)]

    def _place(self, word: str, origin: np.ndarray, end: np.ndarray) -> float:
        return float((self._vectors(word)[0] - origin) @ (end - origin) / np.square(end - origin).sum())

    def _rarity(self, word: str) -> tuple[int, int]:
        ids = self._within_a_sentence(word).subwords.ids[1:]
        return len(ids), int(ids.max(initial=0))

    def _vectors(self, *words: str) -> np.ndarray:
        vectors = self._encoder.static_vectors(self._within_a_sentence(*words))[1:]
        return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)

    def _within_a_sentence(self, *words: str) -> EncoderInput:
        """After one other word, since a text's first word has other subwords."""
        return self._encoder.prepare(Document("", (("a", *words),)))
