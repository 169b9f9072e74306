"""Which mentions can be replaced, by what, and how surely."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from gapcoref.data_prep import english
from gapcoref.data_prep.documents import Span
from gapcoref.data_prep.english import GENDERED_FORMS, NEOPRONOUNS, NEUTER, PLURAL
from gapcoref.data_prep.errors import InputError
from gapcoref.resolving.limits import REWRITE_THRESHOLD
from gapcoref.resolving.mentions import Cluster
from gapcoref.resolving.passages import Passage
from gapcoref.resolving.quotes import Quote
from gapcoref.rewriting.confidence import Evidence, confidence_of, log_odds, shipped_coefficients
from gapcoref.rewriting.descriptions import is_replaceable_description, is_short_name
from gapcoref.rewriting.edits import Edit
from gapcoref.rewriting.entities import Entity, Source
from gapcoref.rewriting.matching import can_mean
from gapcoref.rewriting.phrasing import Phrase, edits_for, phrase_of, possessive_of
from gapcoref.rewriting.places import case_at, is_fixed, repeats
from gapcoref.rewriting.speakers import Voices, speaker_edits
from gapcoref.rewriting.tagged_text import FINITE, TaggedText

_REPLACED = frozenset(word for word in english.THIRD_PERSON | NEOPRONOUNS if "sel" not in word) - {"em"}
_RELATIVE_TO_A_SPEAKER = english.FIRST_PERSON | english.SECOND_PERSON
_DEEPEST_NESTING = 2


class Change(NamedTuple):
    """One mention's new words, with the verbs that must agree. Its edits are made together or not at all."""

    edits: tuple[Edit, ...]
    span: Span
    phrase: Phrase
    gives_a_name: bool
    evidence: Evidence

    @property
    def confidence(self) -> float:
        return self.edits[0].confidence


class Place(NamedTuple):
    """A mention, as its entity's number and its own number there."""

    span: Span
    entity: int
    mention: int


def check_threshold(threshold: float) -> None:
    if not isinstance(threshold, int | float) or not 0 <= threshold <= 1:
        raise InputError(f"threshold must be from 0 to 1, not {threshold!r}")


class Rewriter:
    def __init__(
        self,
        passage: Passage,
        clusters: Sequence[Cluster],
        quotes: Sequence[Quote],
        common_words: frozenset[str],
        *,
        speakers: bool,
        coefficients: Mapping[str, float] | None = None,
    ):
        unlisted = (quote.speaker for quote in quotes if quote.speaker and quote.cluster is None)
        self.text = TaggedText(passage, chain(*clusters, *unlisted), common_words)
        self.entities = [Entity(cluster, self.text) for cluster in clusters]
        self.places = sorted(
            Place(span, number, at)
            for number, entity in enumerate(self.entities)
            for at, span in enumerate(entity.spans)
        )
        self._voices = Voices(self.text, quotes, self.entities)
        self._names_speakers = speakers
        self._spoken = list(speaker_edits(self.text, self._voices)) if speakers else []
        self._coefficients = coefficients or shipped_coefficients()
        self._pronouns = {place.span[0]: place for place in self._replaceable_pronouns()}

    def edits(self, threshold: float, *, phrases: bool) -> tuple[Edit, ...]:
        check_threshold(threshold)
        changes = chain(self.pronouns.values(), self.descriptions.values() if phrases else ())
        groups = chain((change.edits for change in changes), self._spoken)
        return in_order([group for group in groups if group[0].confidence >= threshold])

    @cached_property
    def pronouns(self) -> dict[Place, Change]:
        """One is no surer than a subject before it, since "he lost Tom's hat" would speak of two people."""
        changes: dict[Place, Change] = {}
        subjects: dict[tuple[int, int], float] = {}
        for place in self.places:
            at, last = place.span
            clause = place.entity, self.text.sentence_number(at)
            limit = subjects.get(clause, 1.0)
            change = self._pronoun(place, 0) if limit and self._pronouns.get(at) == place else None
            if change:
                edits = tuple(replace(edit, confidence=min(limit, edit.confidence)) for edit in change.edits)
                changes[place] = change._replace(edits=edits)
            word = self.text.lower[at] if at == last else ""
            if word in ("he", "she", "they") or (word == "it" and self.text.after(at)[0].tag in FINITE):
                subjects[clause] = changes[place].confidence if change else 0.0
        return changes

    @cached_property
    def descriptions(self) -> dict[Place, Change]:
        """Such as "the company", where the entity has a name."""
        places = (
            p
            for p in self.places
            if is_replaceable_description(self.entities[p.entity], p.mention, self.text)
        )
        return {place: change for place in places if (change := self._name(place))}

    @cached_property
    def short_names(self) -> dict[Place, Change]:
        """Such as "Li", where the text has "Ann Li"."""
        places = (p for p in self.places if is_short_name(self.entities[p.entity], p.mention, self.text))
        return {place: change for place in places if (change := self._name(place))}

    def spoken_within(self, start: int, end: int) -> list[tuple[Edit, ...]]:
        """For each sentence that has an "I" of a known speaker, if speakers are to be named."""
        first, stop = (bisect_left(self._spoken, at, key=lambda edits: edits[0].start) for at in (start, end))
        return [edits for edits in self._spoken[first:stop] if edits[-1].end <= end]

    def places_within(self, first: int, last: int) -> list[Place]:
        start, stop = (
            bisect_left(self.places, at, key=lambda place: place.span[0]) for at in (first, last + 1)
        )
        return [place for place in self.places[start:stop] if place.span[1] <= last]

    def words_of(self, place: Place) -> str | None:
        """The mention's own short form, as it would be put in."""
        wording = self.entities[place.entity].wording(place.mention, False)
        source = Source(wording, place.span, place.span, 1.0) if wording else None
        phrase = self._phrase(source, place.span[0], 0) if source else None
        return phrase.text if phrase else None

    def _replaceable_pronouns(self) -> Iterator[Place]:
        within = [
            {at for a, b in entity.spans if a < b for at in range(a, b + 1)} for entity in self.entities
        ]
        for place in self.places:
            (at, last), entity = place.span, self.entities[place.entity]
            word = self.text.lower[at]
            if at < last or word not in _REPLACED or at in within[place.entity] or is_fixed(at, self.text):
                continue
            if word in NEOPRONOUNS and entity.cluster[place.mention].kind != "pronoun":
                continue
            neighbours = entity.spans[max(0, place.mention - 2) : place.mention + 2]
            if not any(repeats(at, span, self.text) for span in neighbours if span != place.span):
                yield place

    def _pronoun(self, place: Place, depth: int) -> Change | None:
        text, entity, at = self.text, self.entities[place.entity], place.span[0]
        word, case = text.lower[at], case_at(at, text, entity.last_words)
        source = case and entity.for_pronoun(place.mention, possessive=case == "possessive")
        if not source or not can_mean(at, source, entity, text):
            return None
        if not (phrase := self._phrase(source, at, depth)):
            return None
        if word not in PLURAL:  # "The United States' debt", but "the United States is".
            phrase = phrase._replace(is_plural=phrase.is_plural and word == "its")
        is_a_subject = word == "they" or (
            GENDERED_FORMS.get(word) == ("he", "she") and text.after(at)[0].tag != "VBZ"
        )
        to_singular = is_a_subject and not phrase.is_plural
        return self._change(
            place.span, source, phrase, possessive=case == "possessive", to_singular=to_singular
        )

    def _name(self, place: Place) -> Change | None:
        text, entity = self.text, self.entities[place.entity]
        span = text.names.without_possessive(place.span)
        possessive, own = span != place.span, entity.wording(place.mention, False)
        source = entity.for_phrase(place.mention, possessive=possessive)
        if not source or not own or not text.is_prose(place.span):
            return None
        # "The company" may be "Acme Systems", but not "Acme and Ford".
        disagrees = not source.wording.is_plural if own.is_plural else source.wording.is_list
        kinds = {text.tags.types.get(place.span), text.tags.types.get(source.nearest)}
        if disagrees or (len(kinds) > 1 and not own.is_name):
            return None
        if not (phrase := self._phrase(source, span[0], 0)):
            return None
        return self._change(place.span, source, phrase, possessive=possessive, is_phrase=not own.is_name)

    def _phrase(self, source: Source, at: int, depth: int) -> Phrase | None:
        """With its own pronouns replaced too."""
        text, (first, last) = self.text, source.wording.span
        nested, confidence = {}, 1.0
        for word in () if source.wording.is_name and not source.wording.is_list else range(first, last + 1):
            if text.lower[word] in _RELATIVE_TO_A_SPEAKER:
                if (owner := self._owner(word, source, at)) is None:
                    return None
                nested[word] = owner
            if word in self._pronouns:
                inner = self._pronoun(self._pronouns[word], depth + 1) if depth < _DEEPEST_NESTING else None
                if inner and inner.confidence >= REWRITE_THRESHOLD and text.xpos[word] == "PRP$":
                    nested[word] = possessive_of(inner.phrase, text) or text.lower[word]
                    confidence = min(confidence, inner.confidence)
        phrase = phrase_of(source.wording, text, nested)
        return phrase._replace(confidence=confidence) if phrase else None

    def _owner(self, word: int, source: Source, at: int) -> str | None:
        """One speaker's "my router" is "the router" to another. "" keeps the word."""
        text = self.text
        if self._names_speakers and text.lower[word] == "my":
            speaker, confidence = self._voices.speaker(word) or (None, 0)
            if speaker and confidence >= REWRITE_THRESHOLD:
                return possessive_of(speaker, text)
        if self._voices.are_one(word, at):
            return ""
        is_a_thing = text.lower[at] in NEUTER or text.tags.types.get(source.mention, "person") != "person"
        return "the" if is_a_thing and word == source.wording.span[0] and text.xpos[word] == "PRP$" else None

    def _change(
        self,
        span: Span,
        source: Source,
        phrase: Phrase,
        *,
        possessive: bool,
        to_singular: bool = False,
        is_phrase: bool = False,
    ) -> Change | None:
        word, number = self.text.lower[span[0]], self.text.sentence_number
        distance = math.log(2 + abs(number(span[0]) - number(source.nearest[0])))
        evidence = Evidence(log_odds(source.weakest_link), word == "it", word in PLURAL, distance * is_phrase)
        confidence = min(confidence_of(evidence, self._coefficients), phrase.confidence)
        edits = edits_for(span, phrase, self.text, confidence, possessive=possessive, to_singular=to_singular)
        return Change(edits, span, phrase, source.wording.is_name, evidence) if edits else None


def in_order(groups: Sequence[tuple[Edit, ...]]) -> tuple[Edit, ...]:
    """The edits of each group that touches no earlier one."""
    taken: set[int] = set()
    edits: list[Edit] = []
    for group in groups:
        offsets = {offset for edit in group for offset in range(edit.start, edit.end)}
        if taken.isdisjoint(offsets):
            taken |= offsets
            edits += group
    return tuple(sorted(edits, key=lambda edit: edit.start))
