"""Who might say a quotation or be spoken to in it, and what the text's shape says of each.

Q counts quotations and C the candidates of each. A candidate is a mention, known by its head word, or
whoever says another quotation.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from e2e_coref.layers.basic import BUCKET_STARTS
from e2e_coref.ops import Tensor
from e2e_coref.speakers.speech import Speech
from gapcoref.data_prep.english.words import PERSONAL, word_set

SPEAKER, ADDRESSEE = 0, 1
OWN_WORDS, CANDIDATE_WORDS = 5, 3
FEATURES, VALUES = 12, 64
"""Each feature is one of so many values."""

_NARRATED, _CALLED_HERE, _CALLED_NEARBY, _SPEAKS = range(4)
_WORDS_BEFORE, _WORDS_AFTER = 80, 40
"""Of narration: quotations in between do not count."""
_QUOTATIONS_BEFORE, _QUOTATIONS_AFTER = 6, 2
_MOST_CALLED = 4
_WORD_CLASSES = {
    word: number
    for number, words in enumerate(
        ("i", "me my myself", "he she", "him her", "his", "they we you", ",", ":", ".", "?", "!", "\" '"), 3
    )
    for word in word_set(words)
}


class Questions(NamedTuple):
    own_words: Tensor  # [Q, OWN_WORDS]
    words: Tensor  # [Q, 1 + C, CANDIDATE_WORDS] the first candidate is nobody
    features: Tensor  # [Q, 1 + C, FEATURES]
    allowed: Tensor  # [Q, 1 + C, 2] as the speaker, and as the addressee


class SpeakerCandidates(NamedTuple):
    heads: list[int]
    quotations: list[int]


class CandidateFinder:
    def __init__(self, speech: Speech, heads: Sequence[int]):
        """`heads` are the head words of the mentions."""
        self._speech, words = speech, speech.words
        self._is_head = np.zeros(len(words), bool)
        self._is_head[list(heads)] = True
        order = np.argsort(speech.quoted, kind="stable")
        self._words_of = np.split(order, np.searchsorted(speech.quoted[order], np.arange(len(speech.spans))))
        """The narration's, and then each quotation's own."""
        self._called = [
            [
                at
                for at in own[self._is_head[own]].tolist()
                if words[at].lower() not in PERSONAL and not "".join(words[at + 1 : at + 2]).isalnum()
            ][:_MOST_CALLED]
            for own in self._words_of[1:]
        ]
        """Whom each quotation may call by name, as in "Come here, Tom." """

    def questions(self, numbers: Sequence[int]) -> tuple[Questions, list[SpeakerCandidates]]:
        found = [self._candidates(number) for number in numbers]
        shape = (len(found), 1 + max(len(heads) + len(others) for heads, others in found))
        own_words = np.zeros((len(found), OWN_WORDS), np.int32)
        words = np.zeros((*shape, CANDIDATE_WORDS), np.int32)
        features, allowed = np.zeros((*shape, FEATURES), np.int32), np.zeros((*shape, 2), bool)
        for row, (number, (heads, others)) in enumerate(zip(numbers, found, strict=True)):
            first, last = self._speech.spans[number]
            spans = [self._speech.spans[other] for other in others]
            stop = 1 + len(heads) + len(others)
            own_words[row] = first - 1, first, first + 1, last, last + 1
            words[row] = first
            if stop > 1:
                words[row, 1:stop] = [(at, at - 1, at + 1) for at in heads] + [
                    (b, a, b + 1) for a, b in spans
                ]
                features[row, 1:stop, :-4] = 1 + self._pair_features(number, heads, others)
            features[row, :, -4:] = (
                *map(self._class_of, (first - 1, last - 1, last + 1)),
                _bucket(last - first),
            )
            allowed[row, :stop] = True
            # Or two quotations could each take the other's speaker, and neither have one.
            allowed[row, 1 + len(heads) : stop, SPEAKER] = [other < number for other in others]
        final = len(self._is_head) - 1
        features += VALUES * np.arange(FEATURES, dtype=np.int32)
        return Questions(own_words.clip(0, final), words.clip(0, final), features, allowed), found

    def _candidates(self, number: int) -> SpeakerCandidates:
        speech = self._speech
        narration = self._words_of[1 + speech.outer[number]]
        at = np.searchsorted(narration, speech.spans[number][0])
        near = narration[max(0, at - _WORDS_BEFORE) : at + _WORDS_AFTER]
        called = [speech.neighbour(number, steps) for steps in range(-2, 2)]
        others = [speech.neighbour(number, n) for n in range(-_QUOTATIONS_BEFORE, _QUOTATIONS_AFTER + 1) if n]
        return SpeakerCandidates(
            near[self._is_head[near]].tolist()
            + [at for n in called if n is not None for at in self._called[n]],
            [other for other in others if other is not None],
        )

    def _pair_features(self, number: int, heads: list[int], others: list[int]) -> np.ndarray:
        speech, (first, last) = self._speech, self._speech.spans[number]
        outer = speech.outer[number]
        at = np.array(heads + [speech.spans[other][other < number] for other in others])
        within = speech.quoted[at]
        kind = np.select([within == outer, within == number], [_NARRATED, _CALLED_HERE], _CALLED_NEARBY)
        kind[len(heads) :] = _SPEAKS
        group, edge = 2 * kind + (at > first), np.where(at > first, last, first)

        def between(places: np.ndarray) -> np.ndarray:
            return abs(np.searchsorted(places, at) - np.searchsorted(places, edge))

        def by_group(counts: np.ndarray) -> np.ndarray:
            return 7 * group + np.minimum(counts, 6)

        narrated = _bucket(between(self._words_of[1 + outer]))
        turns = self._turn[speech.paragraph[at]] - self._turn[speech.paragraph[edge]]
        columns = [
            20 * np.where(kind == _NARRATED, 0, 1 + (kind == _SPEAKS)) + 10 * (at > first) + narrated,
            by_group(between(self._openings[outer])),
            by_group(abs(speech.sentence[at] - speech.sentence[edge])),
            by_group(abs(speech.paragraph[at] - speech.paragraph[edge])),
            by_group(abs(turns)),
            *(
                [15 * own + self._class_of(word + step) for own, word in zip(kind, at, strict=True)]
                for step in (-1, 0, 1)
            ),
        ]
        return np.stack(columns, axis=1)

    @cached_property
    def _openings(self) -> dict[int, np.ndarray]:
        spans = self._speech.spans
        return {outer: np.array([spans[n][0] for n in own]) for outer, own in self._speech.siblings.items()}

    @cached_property
    def _turn(self) -> np.ndarray:
        """For each paragraph, how many up to it hold a quotation."""
        paragraph = self._speech.paragraph
        has_speech = np.zeros(paragraph[-1] + 1, int)
        has_speech[paragraph[[first for first, _ in self._speech.spans]]] = 1
        return has_speech.cumsum()

    def _class_of(self, at: int) -> int:
        word = self._speech.words[at] if 0 <= at < len(self._is_head) else "."
        return _WORD_CLASSES.get(word.lower(), word.isalpha() + word[0].isupper())


def _bucket(distances: Tensor) -> Tensor:
    return np.digitize(distances, BUCKET_STARTS)
