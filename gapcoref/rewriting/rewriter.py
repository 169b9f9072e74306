"""Decides which mentions can be replaced, by what words, and with what confidence."""

from bisect import bisect_left
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from gapcoref.data_prep.core.documents import Span
from gapcoref.data_prep.english.words import NEOPRONOUNS, NEUTER, PERSONAL, PLURAL, THIRD_PERSON
from gapcoref.rewriting.annotations import Annotations
from gapcoref.rewriting.confidence import confidence_of, edit_features
from gapcoref.rewriting.edits import Edit
from gapcoref.rewriting.matching import can_mean
from gapcoref.rewriting.phrasing import Phrase, edits_for, phrase_of, possessive_of
from gapcoref.rewriting.positions import case_at, is_description, is_fixed, is_short_name, is_tied
from gapcoref.rewriting.referents import Antecedent, Referent
from gapcoref.rewriting.speakers import SpeakerScopes, speaker_edits
from gapcoref.rewriting.tagged_text import TaggedText

_REPLACED = frozenset(word for word in THIRD_PERSON | NEOPRONOUNS if "sel" not in word) - {"em"}
_DEEPEST_NESTING = 2
_LIKELY = 0.5


class MentionIndex(NamedTuple):
    """A mention's span, with the index of its entity and its own index in that entity."""

    span: Span
    entity: int
    mention: int


class Change(NamedTuple):
    """One mention's new words, with the verbs that must agree. Its edits are made together or not at all."""

    edits: tuple[Edit, ...]
    phrase: Phrase
    antecedent: Antecedent
    features: dict[str, float]
    confidence: float


class Rewriter:
    """Holds every change that could be made to one text, so that each is worked out only once."""

    def __init__(self, text: TaggedText, annotations: Annotations, *, speakers: bool):
        self.text, self.annotations, self.names_speakers = text, annotations, speakers
        self.entities = [Referent(own, text) for own in annotations.chains]
        self.indices = sorted(
            MentionIndex(span, number, at)
            for number, entity in enumerate(self.entities)
            for at, span in enumerate(entity.spans)
        )
        self.scopes = SpeakerScopes(text, annotations)
        self.spoken = list(speaker_edits(text, self.scopes)) if speakers else []
        """The edits that name the speaker in place of "I", for each sentence."""
        self._pronouns = {index.span[0]: index for index in self.indices if self._is_replaceable(index)}

    @cached_property
    def pronouns(self) -> dict[MentionIndex, Change]:
        return {index: change for index in self._pronouns.values() if (change := self.pronoun(index))}

    @cached_property
    def descriptions(self) -> dict[MentionIndex, Change]:
        """The change for each description, such as "the company", whose entity has a name."""
        return self._names_for(is_description)

    @cached_property
    def short_names(self) -> dict[MentionIndex, Change]:
        """The change for each short name, such as "Li" where the text also has "Ann Li"."""
        return self._names_for(is_short_name)

    def indices_within(self, first: int, last: int) -> list[MentionIndex]:
        start, stop = (bisect_left(self.indices, at, key=lambda own: own.span[0]) for at in (first, last + 1))
        return [index for index in self.indices[start:stop] if index.span[1] <= last]

    def is_quoted(self, index: MentionIndex) -> bool:
        """Tells whether a mention is to stay as it was spoken."""
        return not self.names_speakers and index.span[0] in self.scopes.quotations

    def pronoun(self, index: MentionIndex, *, short: bool = False, depth: int = 0) -> Change | None:
        """Works out the change for a pronoun. With `short`, a name takes its short form."""
        text, entity, at = self.text, self.entities[index.entity], index.span[0]
        word, case = text.lower[at], case_at(at, text, entity)
        antecedent = case and entity.for_pronoun(index.mention, possessive=case == "possessive")
        if not antecedent or not can_mean(at, antecedent, entity, text):
            return None
        if short:
            antecedent = antecedent._replace(expression=entity.short_form(antecedent.expression))
        if not (phrase := self._phrase(antecedent, at, depth)):
            return None
        if word not in PLURAL:  # "The United States' debt", but "the United States is".
            phrase = phrase._replace(is_plural=phrase.is_plural and word == "its")
        is_they = word == "they" or (word in NEOPRONOUNS and text.after(at)[0].tag == "VBP")
        return self._change(index, antecedent, phrase, case == "possessive", is_they and not phrase.is_plural)

    def _is_replaceable(self, index: MentionIndex) -> bool:
        (at, last), entity = index.span, self.entities[index.entity]
        if at < last or self.text.lower[at] not in _REPLACED or at in entity.within_phrases:
            return False
        is_a_pronoun = self.text.lower[at] in THIRD_PERSON or entity.mentions[index.mention].kind == "pronoun"
        return is_a_pronoun and not is_fixed(at, self.text) and not is_tied(at, entity, self.text)

    def _names_for(
        self, is_wanted: Callable[[Referent, int, TaggedText], bool]
    ) -> dict[MentionIndex, Change]:
        indices = (
            own for own in self.indices if is_wanted(self.entities[own.entity], own.mention, self.text)
        )
        return {index: change for index in indices if (change := self._name(index))}

    def _name(self, index: MentionIndex) -> Change | None:
        text, entity = self.text, self.entities[index.entity]
        possessive = text.capitals.without_possessive(index.span) != index.span
        own = entity.expression(index.mention, False)
        antecedent = entity.for_phrase(index.mention, possessive=possessive)
        if not antecedent or not own or not text.is_prose(index.span):
            return None
        # "The company" may be "Acme Systems", but not "Acme and Ford".
        disagrees = not antecedent.expression.is_plural if own.is_plural else antecedent.expression.is_list
        is_another_type = entity.mentions[index.mention].type != antecedent.nearest.type and not own.is_name
        phrase = None if disagrees or is_another_type else self._phrase(antecedent, index.span[0], 0)
        return phrase and self._change(index, antecedent, phrase, possessive, False)

    def _phrase(self, antecedent: Antecedent, at: int, depth: int) -> Phrase | None:
        """Spells out an antecedent for use at the word `at`, with the pronouns inside it replaced too."""
        text, expression, nested, confidence = self.text, antecedent.expression, {}, 1.0
        first, last = expression.span
        is_owned = text.xpos[first] == "PRP$" and text.words[first].islower()
        for word in (
            range(first, last + 1) if is_owned or expression.is_list or not expression.is_name else ()
        ):
            if text.lower[word] in PERSONAL - THIRD_PERSON:
                if (owner := self._owner(word, antecedent, at)) is None:
                    return None
                nested[word] = owner
            elif text.xpos[word] == "PRP$":  # Elsewhere, "her dog" might be another woman's.
                index = self._pronouns.get(word) if depth < _DEEPEST_NESTING else None
                if (inner := index and self.pronoun(index, depth=depth + 1)) and inner.confidence >= _LIKELY:
                    nested[word] = possessive_of(inner.phrase, text) or text.lower[word]
                    confidence = min(confidence, inner.confidence)
                elif word not in text.sentence(at):
                    return None
        phrase = phrase_of(expression, text, nested)
        return phrase and phrase._replace(confidence=confidence)

    def _owner(self, word: int, antecedent: Antecedent, at: int) -> str | None:
        """Rewords a first- or second-person pronoun: one speaker's "my router" is "the router" to another.

        An empty string keeps the word, and None means that the expression cannot be used.
        """
        text = self.text
        speaker = self.scopes.speaker(word) if self.names_speakers and text.lower[word] == "my" else None
        if speaker and speaker.confidence >= self.annotations.calibration.threshold:
            return possessive_of(speaker, text)
        if self.scopes.of(word) == self.scopes.of(at):
            return ""
        is_a_thing = text.lower[at] in NEUTER or antecedent.mention.type != "person"
        opens = word == antecedent.expression.span[0] and text.xpos[word] == "PRP$"
        return "the" if is_a_thing and opens else None

    def _change(
        self, index: MentionIndex, antecedent: Antecedent, phrase: Phrase, possessive: bool, to_singular: bool
    ) -> Change | None:
        text, (mentions, confidences, _) = self.text, self.annotations.chains[index.entity]
        rival = max(self.annotations.rivals.get(index.span, {}).values(), default=0)
        features = edit_features(mentions[index.mention], confidences[index.mention], rival, antecedent, text)
        confidence = min(
            confidence_of(features, self.annotations.calibration.coefficients), phrase.confidence
        )
        edits = edits_for(
            index.span, phrase, text, confidence, possessive=possessive, to_singular=to_singular
        )
        return Change(edits, phrase, antecedent, features, confidence) if edits else None
