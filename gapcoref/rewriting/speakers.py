"""Finds who "I" is in a turn or a quotation, and makes the edits that name them."""

from collections.abc import Iterator
from functools import cache
from itertools import groupby, takewhile

from gapcoref.data_prep.english.words import FIRST_PERSON_SINGULAR
from gapcoref.rewriting.annotations import Annotations, AttributedQuotation
from gapcoref.rewriting.edits import Edit
from gapcoref.rewriting.phrasing import Phrase, edits_for, is_plain, phrase_of
from gapcoref.rewriting.positions import is_fixed
from gapcoref.rewriting.referents import Referent
from gapcoref.rewriting.tagged_text import NOUNS, QUOTATION_MARKS, TaggedText


class SpeakerScopes:
    """Tells who says each word of a text, by its turn and its innermost quotation."""

    def __init__(self, text: TaggedText, annotations: Annotations):
        self._text, self._labels = text, annotations.labels
        self._referent = cache(lambda chain: Referent(chain, text))
        self.quotations: dict[int, AttributedQuotation] = {}
        """The innermost quotation that holds each quoted word."""
        for quote in annotations.quotations:
            self.quotations |= dict.fromkeys(range(quote.span[0], quote.span[1] + 1), quote)

    def of(self, at: int) -> tuple[str, object]:
        """Gives a key that is equal for all the words of one speaker."""
        quote = self.quotations.get(at)
        quoted = quote and (quote.speaker.mentions[0] if quote.speaker else quote.span)
        return self._text.speakers[at] if self._text.speakers else "", quoted

    def speaker(self, at: int) -> Phrase | None:
        """Gives the phrase for whoever says a word, with the confidence that they do."""
        if not (quote := self.quotations.get(at)):
            label = self._labels.get(self.of(at)[0], "")
            return Phrase(label) if is_plain(label) else None
        entity = quote.speaker and self._referent(quote.speaker)
        antecedent = entity.for_pronoun(entity.mention_near(at), possessive=False) if entity else None
        if not antecedent or antecedent.expression.is_plural:
            return None
        first, last = antecedent.expression.span
        is_relative = "PRP$" in self._text.xpos[first : last + 1]
        named = None if is_relative else phrase_of(antecedent.expression, self._text, {})
        return named and named._replace(confidence=min(quote.confidence, antecedent.weakest_link))


def speaker_edits(text: TaggedText, scopes: SpeakerScopes) -> Iterator[tuple[Edit, ...]]:
    """Yields the edits that name a speaker, by sentence, since "Ann thinks I can" speaks of two people."""
    pronouns = (at for at in range(len(text.words)) if _is_the_speaker(at, text))
    for _, group in groupby(pronouns, lambda at: (text.sentence_number(at), scopes.of(at))):
        words = list(group)
        if (speaker := scopes.speaker(words[0])) and not _names_itself(words[0], speaker, text):
            changes = [_named(at, speaker, text) for at in words]
            edits = {edit for change in changes for edit in change or ()}
            if all(changes):
                yield tuple(sorted(edits, key=lambda edit: edit.start))


def _is_the_speaker(at: int, text: TaggedText) -> bool:
    """Tells whether a word refers to its speaker, unlike in "World War I", "a gold mine" and "my God"."""
    if text.lower[at] not in FIRST_PERSON_SINGULAR or not text.xpos[at].startswith("PRP"):
        return False
    following, second, *_ = text.after(at)
    is_a_filler = following.lower in ("god", "gosh") or (following.lower == "mean" and second.is_punctuation)
    is_in_a_phrase = text.relations[at] in ("flat", "dep", "nummod") or text.children(at, "det", "compound")
    return not (is_a_filler or is_in_a_phrase)


def _names_itself(at: int, phrase: Phrase, text: TaggedText) -> bool:
    """Tells whether the speaker's name follows in the sentence, as in "I am Ann"."""
    name = phrase.text.lower().split()
    said = takewhile(lambda word: word.lower not in QUOTATION_MARKS, text.after(at))
    return any(word.lower in name and word.tag in NOUNS for word in said)


def _named(at: int, phrase: Phrase, text: TaggedText) -> tuple[Edit, ...] | None:
    word = text.lower[at]
    if word == "myself" or is_fixed(at, text):
        return None
    is_subject = word == "i" and text.relations[at] != "conj"  # "Tom and I agree" keeps its verb.
    possessive = word in ("my", "mine")
    return edits_for((at, at), phrase, text, phrase.confidence, possessive=possessive, to_singular=is_subject)
