"""Speaker attribution: who may say each quotation or turn, and to whom, as implicit mentions to cluster."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from e2e_coref.features import Features
from e2e_coref.mentions.mention import Links, TaggedMention
from e2e_coref.ops.threads import single_threaded_blas
from e2e_coref.speakers.candidates import ADDRESSEE, SPEAKER, CandidateFinder
from e2e_coref.speakers.head import SpeakerHead
from e2e_coref.speakers.speech import UNQUOTED, Speech
from gapcoref.data_prep.english.phrases import head

_AT_ONCE = 100
_FEW_WORDS = 4
_NEGLIGIBLE_ODDS = -10.0
_ONLY_LISTENER_ODDS = math.log(99)
_INSTRUCTING, _TOOLS = {"system", "developer"}, {"tool", "function"}
"""The roles of a chat that take no part in the talk."""


class Attribution:
    def __init__(self, speech: Speech, network: SpeakerHead):
        self._speech, self._network = speech, network
        self._states: list[np.ndarray] = []
        self.speakers = [
            TaggedMention(
                span,
                kind="implicit",
                number="singular",
                person=1,
                paragraph=int(speech.paragraph[span[0]]),
                voice=number,
            )
            for number, span in enumerate(speech.spans)
        ]
        """One for each quotation."""

    def read(self, features: Features) -> None:
        """Takes in the document's next sentences."""
        if self.speakers:
            vectors = self._network.inputs(features)
            with single_threaded_blas():
                states = self._network.states(vectors, training=False)
            self._states.append(states.astype(np.float16))  # A whole book's are kept.

    def links(self, mentions: Sequence[TaggedMention], upos: Sequence[str]) -> Links:
        """The candidates for each quotation's speaker, and for its addressee if it has a "you"."""
        speakers: Links = {}
        addressees: Links = {}
        addressing = {mention.voice for mention in mentions if mention.person == 2}
        nouns = [
            own for own in mentions if own.kind == "pronoun" or upos[own.head] in ("NOUN", "PROPN", "PRON")
        ]
        for number, (candidates, odds) in enumerate(self._scored(nouns) if self.speakers else ()):
            first, last = span = self._speech.spans[number]
            # The network has seen no inner quotations, and the short ones are mostly words that are cited.
            is_cited = self._speech.outer[number] != UNQUOTED and last - first <= _FEW_WORDS
            as_speaker, as_addressee = (
                {
                    candidate: value
                    for candidate, value in zip(candidates, odds[:, role].tolist(), strict=False)
                    if value > _NEGLIGIBLE_ODDS and not is_cited
                }
                for role in (SPEAKER, ADDRESSEE)
            )
            speakers[self.speakers[number]] = as_speaker
            if number in addressing:
                addressees[TaggedMention(span, kind="implicit", person=2, voice=number)] = as_addressee
        return speakers | addressees

    def _scored(self, mentions: Sequence[TaggedMention]) -> Iterator[tuple[list[TaggedMention], np.ndarray]]:
        """Each quotation's candidates, and their log odds [C, 2] in each role against nobody."""
        # The network was trained to know a mention by this word. The likeliest mention stands for all.
        by_word = {head(self._speech.words, own.span): own for own in sorted(mentions, key=lambda m: m.score)}
        finder, states = CandidateFinder(self._speech, list(by_word)), np.concatenate(self._states)
        numbers = range(len(self.speakers))
        for first in numbers[::_AT_ONCE]:
            questions, candidates = finder.questions(numbers[first : first + _AT_ONCE])
            with single_threaded_blas():
                scores = self._network(states, questions, training=False)
            for (words, others), own in zip(candidates, scores, strict=True):
                yield (
                    [*map(by_word.__getitem__, words), *map(self.speakers.__getitem__, others)],
                    own[1:] - own[0],
                )


def labelled_addressees(labels: Mapping[str, TaggedMention]) -> Links:
    """Between two labelled speakers, each addresses the other. A system prompt speaks to the assistant."""
    roles = {label.lower(): own for label, own in labels.items()}
    parties = {own.speaker: own for own in labels.values()}
    if len(parties) > 2:
        parties = {who: own for who, own in parties.items() if str(who).lower() not in _INSTRUCTING | _TOOLS}
    links: Links = {}
    for label, own in labels.items():
        if label.lower() in _INSTRUCTING and "assistant" in roles:
            listener = roles["assistant"]
        elif len(parties) == 2 and own.speaker in parties:
            listener = next(other for who, other in parties.items() if who != own.speaker)
        else:
            continue
        links[TaggedMention((0, 0), kind="implicit", person=2, voice=label)] = {listener: _ONLY_LISTENER_ODDS}
    return links
