"""Finds neopronouns, and puts the pronouns of a document into another gender, word for word."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, islice
from typing import Literal

from gapcoref.data_prep.core.documents import Document
from gapcoref.data_prep.english.possessives import is_possessive_her, is_possessive_his
from gapcoref.data_prep.english.words import (
    FEMININE,
    GENDERED_FORMS,
    MASCULINE,
    NEOPRONOUNS,
    PREPOSITIONS,
    plain_form,
    word_set,
)

Form = Literal["he", "she", "they"]

HE_OR_SHE = MASCULINE | FEMININE

_SUBJECT, _OBJECT, _POSSESSIVE, _ALONE, _REFLEXIVE = _ROLES = (
    {"he": "he", "she": "she", "they": "they"},
    {"he": "him", "she": "her", "they": "them"},
    {"he": "his", "she": "her", "they": "their"},
    {"he": "his", "she": "hers", "they": "theirs"},
    {"he": "himself", "she": "herself", "they": "themselves"},
)
_ROLE_OF = {word: role for role in _ROLES for word in role.values()} | {
    word: role
    for word, forms in GENDERED_FORMS.items()
    for role in _ROLES
    if (role["he"], role["she"]) == forms
}
_OBJECT_OR_POSSESSIVE = word_set("her his hir zir faer")
_SINGULAR_VERBS = {"are": "is", "were": "was", "have": "has", "do": "does", "'re": "'s", "'ve": "'s"}
_WORDS_AFTER = 12

_ALSO_OTHER_WORDS = word_set("ve ver vis")
_WITHIN_A_WORD = word_set("' - / . @ #")


def neopronouns(document: Document) -> list[int]:
    """Not "the fae", "I've", "vis-à-vis", or a word that the text also uses as a name."""
    words = document.words
    found = [at for at, word in enumerate(words) if word[:1].lower() + word[1:] in NEOPRONOUNS]
    if not found:
        return []
    starts = set(accumulate(map(len, document.sentences), initial=0))
    names = {
        words[at] for at in found if at not in starts and words[at - 1].isalpha() and words[at].istitle()
    }

    def stands_free(at: int) -> bool:
        before = "" if at in starts else plain_form(words[at - 1]).lower()
        is_joined = before in _WITHIN_A_WORD and not (document.space_after and document.space_after[at - 1])
        is_noun = before in ("the", "a", "an") or before.isdigit()
        is_accent = before in PREPOSITIONS and _ROLE_OF[words[at].lower()] is _SUBJECT  # "at ze door"
        return not (is_joined or is_noun or is_accent or words[at + 1 : at + 2] in (("-",), ("/",)))

    found = [at for at in found if words[at] not in names and stands_free(at)]
    forms = {words[at].lower() for at in found}
    return found if len(forms) > 1 or forms.isdisjoint(_ALSO_OTHER_WORDS) else []


def _role(words: Sequence[str], at: int, xpos: Sequence[str] | None) -> Mapping[str, str]:
    word = words[at].lower()
    if word not in _OBJECT_OR_POSSESSIVE:
        return _ROLE_OF[word]
    if xpos:
        return _POSSESSIVE if xpos[at] == "PRP$" else _ALONE if word == "his" else _OBJECT
    following = map(plain_form, words[at + 1 : at + 1 + _WORDS_AFTER])
    after = [
        each if each.istitle() and each.lower() not in _ROLE_OF and each != "I" else each.lower()
        for each in following
    ]
    if word == "his":
        after = after[2:] if after[:2] in (["or", "her"], ["/", "her"]) else after
        return _POSSESSIVE if is_possessive_his(after) else _ALONE
    return _POSSESSIVE if is_possessive_her(words[at - 1].lower() if at else "", after) else _OBJECT


def cased_as(original: str, word: str) -> str:
    return word.upper() if original.isupper() else word.capitalize() if original.istitle() else word


def with_pronouns(
    document: Document, forms: Mapping[int, Form], xpos: Sequence[str] | None = None
) -> Document:
    """With the pronoun at each of these words in that form. An auxiliary after "they" agrees with it.

    The words' Penn tags, `xpos`, tell "her book" from "saw her". Without them, the words around it do.
    """
    if not forms:
        return document
    words = list(document.words)
    for at, form in forms.items():
        words[at] = cased_as(words[at], _role(document.words, at, xpos)[form])
        if document.words[at].lower() == "they" and form != "they" and at + 1 < len(words):
            words[at + 1] = _SINGULAR_VERBS.get(plain_form(words[at + 1]), words[at + 1])
    stream = iter(words)
    return replace(document, sentences=tuple(tuple(islice(stream, len(each))) for each in document.sentences))


def with_genders_swapped(document: Document, xpos: Sequence[str] | None = None) -> Document:
    """The counterfactual text, in which every "he" is a "she" and every "she" a "he"."""
    forms: dict[int, Form] = {
        at: "she" if word.lower() in MASCULINE else "he"
        for at, word in enumerate(document.words)
        if word.lower() in HE_OR_SHE
    }
    return with_pronouns(document, forms, xpos)


def with_they_for_neopronouns(document: Document) -> Document:
    """The encoder has hardly met them, and would not take them for pronouns at all."""
    return with_pronouns(document, dict.fromkeys(neopronouns(document), "they"))
