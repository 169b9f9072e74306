"""One document's way to beliefs about who says each quotation, and to whom."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from e2e_coref.features import Features
from e2e_coref.ops import softmax
from e2e_coref.ops.threads import single_threaded_blas
from e2e_coref.speakers.candidates import CandidateFinder
from e2e_coref.speakers.head import SpeakerHead
from e2e_coref.speakers.speech import UNQUOTED, Speech
from e2e_coref.speakers.speech_tags import tagged_speaker
from gapcoref.data_prep.documents import Span
from gapcoref.data_prep.english import head

_AT_ONCE = 100
_FEW_WORDS = 4
_TAG_CONFIDENCE = 0.9

Beliefs = dict[Span | int, float]
"""In each mention and, by its number, in the speaker of each other quotation. The rest is in nobody."""


class Parties(NamedTuple):
    speaker: Beliefs
    addressee: Beliefs


class Attribution:
    def __init__(self, speech: Speech, network: SpeakerHead | None):
        self.speech, self._network = speech, network if speech.spans else None
        self._states: list[np.ndarray] = []

    @single_threaded_blas()
    def read(self, features: Features) -> None:
        """The document's next sentences."""
        if self._network:
            states = self._network.states(self._network.own_layers(features.vectors), training=False)
            self._states.append(states.astype(np.float16))  # A whole book's are kept.

    def parties(self, mentions: Sequence[Span]) -> list[Parties]:
        """For each quotation. Of mentions that share a head word, the first stands for all."""
        speech, in_order = self.speech, sorted(mentions)
        if not self._network:
            return [self._by_tag(number, in_order) for number in range(len(speech.spans))]
        with single_threaded_blas():
            learned = list(self._learned(self._network, mentions))
        # The network has seen no inner quotations, and the short ones are mostly words that are cited.
        return [
            self._by_tag(number, in_order) if outer != UNQUOTED and last - first <= _FEW_WORDS else own
            for number, (own, outer, (first, last)) in enumerate(
                zip(learned, speech.outer, speech.spans, strict=True)
            )
        ]

    def _learned(self, network: SpeakerHead, mentions: Sequence[Span]) -> Iterator[Parties]:
        by_head = {head(self.speech.words, span): span for span in reversed(mentions)}
        finder, states = CandidateFinder(self.speech, list(by_head)), np.concatenate(self._states)
        numbers = range(len(self.speech.spans))
        for first in numbers[::_AT_ONCE]:
            questions, candidates = finder.questions(numbers[first : first + _AT_ONCE])
            beliefs = softmax(network(states, questions, training=False), axis=1)
            for (heads, others), own in zip(candidates, beliefs, strict=True):
                keys: list[Span | int] = [*(by_head[at] for at in heads), *others]
                yield Parties(*(dict(zip(keys, role, strict=False)) for role in own[1:].T.tolist()))

    def _by_tag(self, number: int, mentions: Sequence[Span]) -> Parties:
        speech, before = self.speech, self.speech.neighbour(number, -1)
        if who := tagged_speaker(speech, number, mentions):
            return Parties({who: _TAG_CONFIDENCE}, {})
        if before is not None and speech.is_tagged(before):
            end, start = speech.spans[before][1], speech.spans[number][0]
            if speech.paragraph[end] == speech.paragraph[start]:
                return Parties({before: _TAG_CONFIDENCE}, {})
        return Parties({}, {})
