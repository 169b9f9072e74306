"""Finds who "I" is in a turn or a quotation, and makes the edits that name them."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from gapcoref.data_prep.english.words import PREPOSITIONS, word_set
from gapcoref.rewriting.annotations import AttributedQuotation
from gapcoref.rewriting.edits import Edit
from gapcoref.rewriting.phrasing import Phrase, edits_for, is_plain, phrase_of
from gapcoref.rewriting.positions import is_fixed
from gapcoref.rewriting.referents import Referent
from gapcoref.rewriting.tagged_text import FINITE, NOUNS, QUOTATION_MARKS, VERBS, TaggedText, TaggedWord

_SPEAKER = word_set("i me my mine myself")
_ROLES = word_set("user assistant system customer agent caller client interviewer patient doctor")
_EXCLAMATIONS = word_set("god gosh goodness")
_TAKES_A_CLAUSE = tuple(word_set("think thought know knew guess hope believe say said mean suppose feel bet"))
_LONGEST_LABEL = 60


class SpeakerScopes:
    """Tells who says each word of a text, by its turn and its innermost quotation."""

    def __init__(self, text: TaggedText, quotes: Sequence[AttributedQuotation], entities: Sequence[Referent]):
        self._text, self._entities = text, entities
        self._quotes: dict[int, AttributedQuotation] = {}
        """The innermost quotation that holds each quoted word."""
        for quote in quotes:
            first, last = quote.span
            self._quotes |= dict.fromkeys(range(first, last + 1), quote)

    def of(self, at: int) -> tuple[str, object]:
        """Gives a key that is equal for all the words of one speaker."""
        quote = self._quotes.get(at)
        quoted = quote and (("at", quote.span) if quote.chain is None else quote.chain)
        return self._text.speakers[at] if self._text.speakers else "", quoted

    def are_one(self, at: int, other: int) -> bool:
        return self.of(at) == self.of(other)

    def speaker(self, at: int) -> tuple[Phrase, float] | None:
        """Gives the phrase for whoever says a word, with the confidence that they do."""
        if not (quote := self._quotes.get(at)):
            label = " ".join(self.of(at)[0].split())
            phrase = Phrase(f"the {label.lower()}" if label.lower() in _ROLES else label)
            is_usable = is_plain(label) and len(label) <= _LONGEST_LABEL and any(map(str.isalpha, label))
            return (phrase, 1.0) if is_usable else None
        if quote.speaker is None:
            return None
        entity = Referent(quote.speaker, self._text) if quote.chain is None else self._entities[quote.chain]
        antecedent = entity.for_pronoun(entity.mention_near(at), possessive=False)
        if not antecedent or antecedent.expression.is_plural:
            return None
        first, last = antecedent.expression.span
        is_relative = "PRP$" in self._text.xpos[first : last + 1]
        named = None if is_relative else phrase_of(antecedent.expression, self._text, {})
        return named and (named, min(quote.confidence, antecedent.weakest_link))


def speaker_edits(text: TaggedText, scopes: SpeakerScopes) -> Iterator[tuple[Edit, ...]]:
    """Yields the edits that name a speaker, by sentence, since "Ann thinks I can" speaks of two people."""
    pronouns = (at for at, word in enumerate(text.lower) if word in _SPEAKER and _is_a_pronoun(at, text))
    for _, group in groupby(pronouns, lambda at: (text.sentence_number(at), scopes.of(at))):
        words = list(group)
        if not (speaker := scopes.speaker(words[0])) or _names_itself(words[0], speaker[0], text):
            continue
        changes = [_named(at, *speaker, text) for at in words]
        edits = sorted({edit for change in changes for edit in change or ()}, key=lambda edit: edit.start)
        if all(changes):
            yield tuple(edits)


def _is_a_pronoun(at: int, text: TaggedText) -> bool:
    """Tells whether a word refers to its speaker, unlike in "World War I", "a gold mine" and "my God"."""
    following, second, *_ = text.after(at)
    is_a_filler = following.lower in _EXCLAMATIONS or (following.lower == "mean" and second.is_punctuation)
    is_a_noun = text.lower[at] == "mine" and text.before(at)[0].tag in ("DT", "JJ", *NOUNS)
    is_a_numeral = text.lower[at] == "i" and text.before(at)[0].tag == "NNP" and following.is_punctuation
    return text.xpos[at].startswith("PRP") and not (is_a_filler or is_a_noun or is_a_numeral)


def _names_itself(at: int, phrase: Phrase, text: TaggedText) -> bool:
    """Tells whether the speaker's name follows in the sentence, as in "I am Ann"."""
    name = set(phrase.text.lower().split()) - {"the"}
    for word in text.after(at):
        if word.lower in QUOTATION_MARKS:
            break
        if word.lower in name and word.tag in NOUNS:
            return True
    return False


def _named(at: int, phrase: Phrase, confidence: float, text: TaggedText) -> tuple[Edit, ...] | None:
    word, before, following = text.lower[at], text.before(at), text.after(at)[0]
    if word == "myself" or is_fixed(at, text):
        return None
    is_subject = word == "i"
    if is_subject and before[0].lower in ("and", "or") and before[1].tag in (*NOUNS, "PRP"):
        # "Tom and I agree" keeps its verb; "I saw Tom and I agree" does not.
        if following.lower in ("are", "were") or not any(other.tag in (*FINITE, "VB") for other in before):
            is_subject = False
        elif following.tag == "VBP" and following.lower not in ("am", "'m") and not _is_an_object(before[1:]):
            return None
    return edits_for(
        (at, at), phrase, text, confidence, possessive=word in ("my", "mine"), to_singular=is_subject
    )


def _is_an_object(words: list[TaggedWord]) -> bool:
    """Tells whether the noun phrase that ends these words, which come nearest first, is an object.

    It is not in "I think Tom", where it may begin a clause.
    """
    opener = next(word for word in words if word.tag not in ("DT", "PRP$", "JJ", "CD", "POS", *NOUNS))
    return opener.lower in PREPOSITIONS or (
        opener.tag in VERBS and not opener.lower.startswith(_TAKES_A_CLAUSE)
    )
