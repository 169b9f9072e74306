"""Speaker attribution: who may say each quotation or turn, and to whom, as implicit mentions to cluster."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

import numpy as np

from e2e_coref.clustering.entities import Constraint
from e2e_coref.features import Features
from e2e_coref.mentions.mention import Links, Odds, TaggedMention
from e2e_coref.ops.threads import single_threaded_blas
from e2e_coref.speakers.candidates import ADDRESSEE, SPEAKER, CandidateFinder
from e2e_coref.speakers.clauses import Clauses
from e2e_coref.speakers.head import SpeakerHead
from e2e_coref.speakers.people import People, may_speak
from e2e_coref.speakers.speech import UNQUOTED, Speech
from gapcoref.data_prep.core.tags import Tags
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
                is_in_sequence=network.settings.exchanges,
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

    def links(self, links: Links, tags: Tags, constraints: Sequence[Constraint]) -> Links:
        """The candidates for each quotation's speaker and addressee, given the links among the mentions."""
        if not self.speakers:
            return {}
        nouns = sorted((own for own in links if _is_noun(own, tags.upos)), key=lambda own: own.score)
        # The network was trained to know a mention by this word. The likeliest mention stands for all.
        by_word = {head(self._speech.words, own.span): own for own in nouns}
        people = People(by_word, links, constraints) if self._network.settings.exchanges else None
        finder, states = CandidateFinder(self._speech, list(by_word)), np.concatenate(self._states)
        clauses = Clauses(self._speech, tags)
        found: dict[int, list[Odds]] = {}
        for run in self._runs():
            questions, candidates = finder.questions(run)
            with single_threaded_blas():
                alone, in_exchange = self._network(states, questions, training=False)
            turns = {}
            for row, (number, own) in enumerate(zip(run, candidates, strict=True)):
                mentions = [by_word[at] for at in own.heads]
                for scores in (alone, in_exchange) if people else (alone,):
                    clauses.weigh(number, mentions, scores[row, 1 : 1 + len(mentions), SPEAKER])
                others = [self.speakers[other] for other in own.quotations]
                found[number] = self._by_itself(number, mentions + others, alone[row])
                if clauses.is_speech(number) or np.logaddexp.reduce([*found[number][SPEAKER].values()]) > 0:
                    turns[row] = number
            with single_threaded_blas():
                for number, role, odds in people.in_turns(turns, candidates, in_exchange) if people else ():
                    found[number][role] = odds | _among_strangers(odds, found[number][role], found)
        numbers = range(len(self.speakers))
        return {self.speakers[n]: found[n][SPEAKER] for n in numbers} | {
            TaggedMention(self.speakers[n].span, kind="implicit", person=2, voice=n): found[n][ADDRESSEE]
            for n in numbers
        }

    def _runs(self) -> Iterator[list[int]]:
        """The quotations of one narration, cut where the most words lie between two."""
        spans = self._speech.spans
        for numbers in self._speech.siblings.values():
            gaps, start = [0, *(spans[b][0] - spans[a][1] for a, b in pairwise(numbers))], 0
            while len(numbers) - start > _AT_ONCE:
                stop = max(range(start + _AT_ONCE // 2, start + _AT_ONCE), key=gaps.__getitem__)
                yield numbers[start:stop]
                start = stop
            yield numbers[start:]

    def _by_itself(self, number: int, mentions: Sequence[TaggedMention], scores: np.ndarray) -> list[Odds]:
        """The log odds of its candidates against nobody, in each role."""
        first, last = self._speech.spans[number]
        # The network has seen no inner quotations, and the short ones are mostly words that are cited.
        if self._speech.outer[number] != UNQUOTED and last - first <= _FEW_WORDS:
            return [{}, {}]
        return [
            {
                own: value
                for own, value in zip(mentions, odds, strict=False)
                if value > _NEGLIGIBLE_ODDS and (own.kind == "implicit" or may_speak(own))
            }
            for odds in (scores[1:] - scores[0]).T.tolist()
        ]


def _among_strangers(in_sequence: Odds, alone: Odds, found: Mapping[int, list[Odds]]) -> Odds:
    """Turns for which no mention stands may still share a speaker: these are the links to the others."""

    def is_stranger(odds: Odds) -> bool:
        return all(value <= 0 or other.kind == "implicit" for other, value in odds.items())

    others = (own for own in alone if own.kind == "implicit" and own.voice in found)
    strangers = (own for own in others if is_stranger(found[int(own.voice)][SPEAKER]))
    return {own: alone[own] for own in strangers} if is_stranger(in_sequence) else {}


def _is_noun(mention: TaggedMention, upos: Sequence[str]) -> bool:
    if mention.kind == "implicit" or not any(map(str.isalnum, mention.word)) or upos[mention.head] == "DET":
        return False
    return mention.kind == "pronoun" or upos[mention.head] in ("NOUN", "PROPN", "PRON")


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
