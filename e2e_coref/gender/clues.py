"""What a text says of its people's genders. No answer here depends on whether a pronoun is "he" or "she"."""

from collections.abc import Container
from functools import cached_property

import numpy as np

from gapcoref.data_prep.documents import Document, Span
from gapcoref.data_prep.english import (
    DETERMINERS,
    FUNCTION_WORDS,
    NEOPRONOUNS,
    PERSONAL,
    head,
    is_plural,
    plain_form,
    word_set,
)
from gapcoref.data_prep.gendered_words import NOUN_GENDERS, has_gender
from gapcoref.data_prep.pronoun_forms import HE_OR_SHE, neopronouns

_ANYONE = word_set("someone somebody anyone anybody everyone everybody nobody")
_OWNERS = word_set("my your his her him hers its our their 's '")
"""With "him" and "hers", which are "her" and "his" in a text's twin."""
_BEGINS_A_PHRASE = DETERMINERS | _OWNERS
_NEVER_NAMES = (FUNCTION_WORDS | DETERMINERS | _ANYONE | NEOPRONOUNS) - {"may"}
_DESCRIBES = word_set(", ( : — -- is was 's who named called")
_MOST_MODIFIERS = 2
_LONGEST_DESCRIPTION = 7


class Clues:
    def __init__(self, document: Document, person_nouns: Container[str]):
        self.document, self._person_nouns = document, person_nouns
        self.words = [word.lower() for word in document.words]

    @cached_property
    def neopronouns(self) -> frozenset[int]:
        return frozenset(neopronouns(self.document))

    @cached_property
    def _sentence_bounds(self) -> np.ndarray:
        return np.cumsum([0, *map(len, self.document.sentences)])

    def sentence(self, word: int) -> range:
        index = int(np.searchsorted(self._sentence_bounds, word, "right"))
        return range(*self._sentence_bounds[index - 1 : index + 1].tolist())

    def _plain(self, at: int) -> str:
        return plain_form(self.words[at]) if 0 <= at < len(self.words) else ""

    def gives_gender(self, at: int) -> bool:
        """A gendered noun, or what may be a name. In doubt it is, which leaves the first reading alone."""
        word, lower = self.document.words[at], self.words[at]
        if lower in _NEVER_NAMES:
            return False
        return (word[:1].isupper() and not word.isupper()) or has_gender(lower)

    @cached_property
    def gives_no_gender(self) -> bool:
        return not any(map(self.gives_gender, range(len(self.words))))

    def is_person_noun(self, at: int) -> bool:
        """The noun of "the new clerk", or "someone": one person, of whose gender the word says nothing."""
        if self.words[at] in _ANYONE:
            return True
        if not self._may_be_noun(at) or self.gives_gender(at):
            return False
        before = at - 1
        while before >= at - _MOST_MODIFIERS and self._may_be_noun(before, plural=True):
            if self.words[before] in self._person_nouns and self._plain(before - 1) in _BEGINS_A_PHRASE:
                return False  # This is its verb, or the rest of a compound that has been counted.
            before -= 1
        is_title = at + 1 < len(self.words) and self.gives_gender(at + 1)
        return (
            self._plain(before) in _BEGINS_A_PHRASE and not is_title and self.words[at] in self._person_nouns
        )

    def _may_be_noun(self, at: int, *, plural: bool = False) -> bool:
        word = self._plain(at)
        return word[:1].isalpha() and word not in _NEVER_NAMES and (plural or not is_plural([word]))

    def noun_of(self, span: Span) -> str:
        return self.words[head(self.document.words, span)]

    def is_one_person(self, span: Span) -> bool:
        """Or any other single thing that has a name."""
        noun, words = head(self.document.words, span), self.words[span[0] : span[1] + 1]
        if "and" in words:
            return False
        if self.gives_gender(noun) and not self.document.words[noun].islower():
            return words[0] != "the"
        return self.words[noun] in _ANYONE or (
            self._may_be_noun(noun) and self.words[noun] in self._person_nouns
        )

    def is_he_or_she(self, span: Span) -> bool:
        return span[0] == span[1] and self.words[span[0]] in HE_OR_SHE

    def is_gendered(self, span: Span) -> bool:
        """True of "Ann", "the actress", "the male nurse" and "the nurse, a man"; not of "Ann's nurse"."""
        if span[0] == span[1] and self.words[span[0]] in PERSONAL | NEOPRONOUNS:
            return False
        noun = head(self.document.words, span)
        modifiers = []
        for at in range(noun - 1, max(-1, min(span[0], noun - _MOST_MODIFIERS) - 1), -1):
            if not self._may_be_noun(at, plural=True) and self.words[at] != "-":
                break
            modifiers.append(at)
        if self.gives_gender(noun) or any(has_gender(self.words[at]) for at in modifiers):
            return True
        # A name in a text without capitals shows only by having no article.
        opening = range(span[0] - _MOST_MODIFIERS, noun)
        is_bare = self.words[noun] not in _ANYONE and _BEGINS_A_PHRASE.isdisjoint(map(self._plain, opening))
        return is_bare or self._description(noun) is not None

    def stated_gender(self, span: Span) -> str | None:
        """Of "the nun", "a male cook", "the nurse, a tall man," and "the nurse" in "the nurse is a man"."""
        noun = head(self.document.words, span)
        if not self._may_be_noun(noun) or self.gives_gender(noun):
            return NOUN_GENDERS.get(self.document.words[noun]) if self._may_be_noun(noun) else None
        if self._plain(noun - 1) in ("male", "female", "woman"):
            return NOUN_GENDERS[self._plain(noun - 1)]
        if (at := self._description(noun)) is None or self._may_be_noun(at + 1, plural=True):
            return None
        is_a_list = self._plain(noun + 1) == "," and self._plain(at + 1) not in (",", ".")
        return None if is_a_list else NOUN_GENDERS.get(self.words[at])

    def _description(self, noun: int) -> int | None:
        """The word that gives the noun's gender in what follows it."""
        if self._plain(noun + 1) not in _DESCRIBES - {"'s"}:
            return None
        # "A nurse called Ann" is Ann, but in "the nurse called Ann" the verb is likelier.
        is_indefinite = not {"a", "an"}.isdisjoint(self.words[max(0, noun - 1 - _MOST_MODIFIERS) : noun])
        if self._plain(noun + 1) == "called" and not is_indefinite:
            return None
        has_article = False
        for at in range(noun + 2, min(self.sentence(noun).stop, noun + 2 + _LONGEST_DESCRIPTION)):
            word = self.words[at]
            # After an article a capital only modifies, as in "a Toyota mechanic".
            if has_gender(word) or (self.gives_gender(at) and not has_article):
                return None if self._plain(at + 1) == "'s" else at
            has_article = word in DETERMINERS or (has_article and word not in _DESCRIBES)
            is_object = word in DETERMINERS and self._plain(at - 1) not in _DESCRIBES
            if is_object or not (word in _DESCRIBES | DETERMINERS or self._may_be_noun(at, plural=True)):
                break
        return None
