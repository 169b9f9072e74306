"""Decides which mentions can be replaced, by what words, and with what confidence."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from gapcoref.data_prep.core.documents import Span
from gapcoref.data_prep.english.words import (
    FIRST_PERSON,
    GENDERED_FORMS,
    NEOPRONOUNS,
    NEUTER,
    PLURAL,
    SECOND_PERSON,
    THIRD_PERSON,
)
from gapcoref.data_prep.utilities.errors import InputError
from gapcoref.rewriting.annotations import Annotations
from gapcoref.rewriting.confidence import (
    REWRITE_THRESHOLD,
    EditFeatures,
    confidence_of,
    log_odds,
    shipped_coefficients,
)
from gapcoref.rewriting.descriptions import is_replaceable_description, is_short_name
from gapcoref.rewriting.edits import Edit
from gapcoref.rewriting.matching import can_mean
from gapcoref.rewriting.phrasing import Phrase, edits_for, phrase_of, possessive_of
from gapcoref.rewriting.positions import case_at, is_fixed, repeats
from gapcoref.rewriting.referents import Antecedent, Referent
from gapcoref.rewriting.speakers import SpeakerScopes, speaker_edits
from gapcoref.rewriting.tagged_text import FINITE, TaggedText

_REPLACED = frozenset(word for word in THIRD_PERSON | NEOPRONOUNS if "sel" not in word) - {"em"}
_RELATIVE_TO_A_SPEAKER = FIRST_PERSON | SECOND_PERSON
_DEEPEST_NESTING = 2


class Change(NamedTuple):
    """One mention's new words, with the verbs that must agree. Its edits are made together or not at all."""

    edits: tuple[Edit, ...]
    span: Span
    phrase: Phrase
    gives_a_name: bool
    features: EditFeatures

    @property
    def confidence(self) -> float:
        return self.edits[0].confidence


class MentionIndex(NamedTuple):
    """A mention's span, with the index of its entity and its own index in that entity."""

    span: Span
    entity: int
    mention: int


def check_threshold(threshold: float) -> None:
    if not isinstance(threshold, int | float) or not 0 <= threshold <= 1:
        raise InputError(f"threshold must be from 0 to 1, not {threshold!r}")


class Rewriter:
    """Holds every change that could be made to one text, so that each is worked out only once."""

    def __init__(
        self,
        text: TaggedText,
        annotations: Annotations,
        *,
        speakers: bool,
        coefficients: Mapping[str, float] | None = None,
    ):
        self.text = text
        self.entities = [Referent(own, text) for own in annotations.chains]
        self.indices = sorted(
            MentionIndex(span, number, at)
            for number, entity in enumerate(self.entities)
            for at, span in enumerate(entity.spans)
        )
        self._scopes = SpeakerScopes(text, annotations.quotations, self.entities)
        self._names_speakers = speakers
        self._spoken = list(speaker_edits(self.text, self._scopes)) if speakers else []
        self._coefficients = coefficients or shipped_coefficients()
        self._pronouns = {index.span[0]: index for index in self._replaceable_pronouns()}

    def edits(self, threshold: float, *, phrases: bool) -> tuple[Edit, ...]:
        check_threshold(threshold)
        changes = chain(self.pronouns.values(), self.descriptions.values() if phrases else ())
        groups = chain((change.edits for change in changes), self._spoken)
        return in_order([group for group in groups if group[0].confidence >= threshold])

    @cached_property
    def pronouns(self) -> dict[MentionIndex, Change]:
        """The change for each pronoun that can be replaced.

        None is surer than that of a subject before it, since "he lost Tom's hat" would speak of two people.
        """
        changes: dict[MentionIndex, Change] = {}
        subjects: dict[tuple[int, int], float] = {}
        for index in self.indices:
            at, last = index.span
            clause = index.entity, self.text.sentence_number(at)
            limit = subjects.get(clause, 1.0)
            change = self._pronoun(index, 0) if limit and self._pronouns.get(at) == index else None
            if change:
                edits = tuple(replace(edit, confidence=min(limit, edit.confidence)) for edit in change.edits)
                changes[index] = change._replace(edits=edits)
            word = self.text.lower[at] if at == last else ""
            if word in ("he", "she", "they") or (word == "it" and self.text.after(at)[0].tag in FINITE):
                subjects[clause] = changes[index].confidence if change else 0.0
        return changes

    @cached_property
    def descriptions(self) -> dict[MentionIndex, Change]:
        """The change for each description, such as "the company", whose entity has a name."""
        indices = (
            index
            for index in self.indices
            if is_replaceable_description(self.entities[index.entity], index.mention, self.text)
        )
        return {index: change for index in indices if (change := self._name(index))}

    @cached_property
    def short_names(self) -> dict[MentionIndex, Change]:
        """The change for each short name, such as "Li" where the text also has "Ann Li"."""
        indices = (
            index
            for index in self.indices
            if is_short_name(self.entities[index.entity], index.mention, self.text)
        )
        return {index: change for index in indices if (change := self._name(index))}

    def spoken_within(self, start: int, end: int) -> list[tuple[Edit, ...]]:
        """Gives the edits that name the speaker in place of "I", for each sentence between two offsets."""
        first, stop = (bisect_left(self._spoken, at, key=lambda edits: edits[0].start) for at in (start, end))
        return [edits for edits in self._spoken[first:stop] if edits[-1].end <= end]

    def indices_within(self, first: int, last: int) -> list[MentionIndex]:
        start, stop = (
            bisect_left(self.indices, at, key=lambda index: index.span[0]) for at in (first, last + 1)
        )
        return [index for index in self.indices[start:stop] if index.span[1] <= last]

    def words_of(self, index: MentionIndex) -> str | None:
        """Gives a mention's own referring expression, as it would be put in elsewhere."""
        entity = self.entities[index.entity]
        mention, expression = entity.mentions[index.mention], entity.expression(index.mention, False)
        antecedent = Antecedent(expression, mention, mention, 1.0) if expression else None
        phrase = self._phrase(antecedent, index.span[0], 0) if antecedent else None
        return phrase.text if phrase else None

    def _replaceable_pronouns(self) -> Iterator[MentionIndex]:
        within = [
            {at for a, b in entity.spans if a < b for at in range(a, b + 1)} for entity in self.entities
        ]
        for index in self.indices:
            (at, last), entity = index.span, self.entities[index.entity]
            word = self.text.lower[at]
            if at < last or word not in _REPLACED or at in within[index.entity] or is_fixed(at, self.text):
                continue
            if word in NEOPRONOUNS and entity.mentions[index.mention].kind != "pronoun":
                continue
            neighbours = entity.spans[max(0, index.mention - 2) : index.mention + 2]
            if not any(repeats(at, span, self.text) for span in neighbours if span != index.span):
                yield index

    def _pronoun(self, index: MentionIndex, depth: int) -> Change | None:
        text, entity, at = self.text, self.entities[index.entity], index.span[0]
        word, case = text.lower[at], case_at(at, text, entity.last_words)
        antecedent = case and entity.for_pronoun(index.mention, possessive=case == "possessive")
        if not antecedent or not can_mean(at, antecedent, entity, text):
            return None
        if not (phrase := self._phrase(antecedent, at, depth)):
            return None
        if word not in PLURAL:  # "The United States' debt", but "the United States is".
            phrase = phrase._replace(is_plural=phrase.is_plural and word == "its")
        is_a_subject = word == "they" or (
            GENDERED_FORMS.get(word) == ("he", "she") and text.after(at)[0].tag != "VBZ"
        )
        to_singular = is_a_subject and not phrase.is_plural
        return self._change(
            index.span, antecedent, phrase, possessive=case == "possessive", to_singular=to_singular
        )

    def _name(self, index: MentionIndex) -> Change | None:
        text, entity = self.text, self.entities[index.entity]
        span = text.capitals.without_possessive(index.span)
        possessive, own = span != index.span, entity.expression(index.mention, False)
        antecedent = entity.for_phrase(index.mention, possessive=possessive)
        if not antecedent or not own or not text.is_prose(index.span):
            return None
        # "The company" may be "Acme Systems", but not "Acme and Ford".
        disagrees = not antecedent.expression.is_plural if own.is_plural else antecedent.expression.is_list
        is_another_type = entity.mentions[index.mention].type != antecedent.nearest.type
        if disagrees or (is_another_type and not own.is_name):
            return None
        if not (phrase := self._phrase(antecedent, span[0], 0)):
            return None
        return self._change(index.span, antecedent, phrase, possessive=possessive, is_phrase=not own.is_name)

    def _phrase(self, antecedent: Antecedent, at: int, depth: int) -> Phrase | None:
        """Spells out an antecedent for use at the word `at`, with the pronouns inside it replaced too."""
        text, (first, last) = self.text, antecedent.expression.span
        nested, confidence = {}, 1.0
        for word in (
            ()
            if antecedent.expression.is_name and not antecedent.expression.is_list
            else range(first, last + 1)
        ):
            if text.lower[word] in _RELATIVE_TO_A_SPEAKER:
                if (owner := self._owner(word, antecedent, at)) is None:
                    return None
                nested[word] = owner
            if word in self._pronouns:
                inner = self._pronoun(self._pronouns[word], depth + 1) if depth < _DEEPEST_NESTING else None
                if inner and inner.confidence >= REWRITE_THRESHOLD and text.xpos[word] == "PRP$":
                    nested[word] = possessive_of(inner.phrase, text) or text.lower[word]
                    confidence = min(confidence, inner.confidence)
        phrase = phrase_of(antecedent.expression, text, nested)
        return phrase._replace(confidence=confidence) if phrase else None

    def _owner(self, word: int, antecedent: Antecedent, at: int) -> str | None:
        """Rewords a first- or second-person pronoun: one speaker's "my router" is "the router" to another.

        An empty string keeps the word, and None means that the expression cannot be used.
        """
        text = self.text
        if self._names_speakers and text.lower[word] == "my":
            speaker, confidence = self._scopes.speaker(word) or (None, 0)
            if speaker and confidence >= REWRITE_THRESHOLD:
                return possessive_of(speaker, text)
        if self._scopes.are_one(word, at):
            return ""
        is_a_thing = text.lower[at] in NEUTER or antecedent.mention.type != "person"
        return (
            "the"
            if is_a_thing and word == antecedent.expression.span[0] and text.xpos[word] == "PRP$"
            else None
        )

    def _change(
        self,
        span: Span,
        antecedent: Antecedent,
        phrase: Phrase,
        *,
        possessive: bool,
        to_singular: bool = False,
        is_phrase: bool = False,
    ) -> Change | None:
        word, number = self.text.lower[span[0]], self.text.sentence_number
        distance = math.log(2 + abs(number(span[0]) - number(antecedent.nearest.span[0])))
        features = EditFeatures(
            log_odds(antecedent.weakest_link), word == "it", word in PLURAL, distance * is_phrase
        )
        confidence = min(confidence_of(features, self._coefficients), phrase.confidence)
        edits = edits_for(span, phrase, self.text, confidence, possessive=possessive, to_singular=to_singular)
        return Change(edits, span, phrase, antecedent.expression.is_name, features) if edits else None


def in_order(groups: Sequence[tuple[Edit, ...]]) -> tuple[Edit, ...]:
    """Sorts the edits of several groups, leaving out any group that overlaps an earlier one."""
    taken: set[int] = set()
    edits: list[Edit] = []
    for group in groups:
        offsets = {offset for edit in group for offset in range(edit.start, edit.end)}
        if taken.isdisjoint(offsets):
            taken |= offsets
            edits += group
    return tuple(sorted(edits, key=lambda edit: edit.start))
