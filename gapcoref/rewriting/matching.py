"""Checks that a referring expression agrees with a pronoun in number and gender, and is unambiguous."""

from gapcoref.data_prep.english.gendered_words import has_gender
from gapcoref.rewriting.positions import equates
from gapcoref.rewriting.referents import SUBJECT_FORMS, Antecedent, Referent
from gapcoref.rewriting.tagged_text import TaggedText

_OTHER_GENDER = {"he": ("she", "feminine"), "she": ("he", "masculine")}
_ANYONE = ("people", "individuals")
_SURE_OF_ONE = 0.8
"""Only a link with this confidence or more lets "they" stand for one person or organisation."""
_DISTRACTORS_WITHIN = 60
"""A similar entity that is more words back than this is not confused with the one that is meant."""


def can_mean(at: int, antecedent: Antecedent, entity: Referent, text: TaggedText) -> bool:
    """Tells whether the antecedent's words would mean what the pronoun at this index means."""
    expression, pronoun = antecedent.expression, SUBJECT_FORMS.get(text.lower[at], "")
    is_far_ahead = antecedent.nearest.span[0] > at and antecedent.nearest.span[0] not in text.sentence(at)
    if (is_far_ahead and pronoun not in _OTHER_GENDER) or equates(at, text.lower[expression.head], text):
        return False
    if expression.is_cut and _has_a_distractor(at, antecedent, text):
        return False
    if pronoun == "they":
        return _can_mean_they(at, antecedent, entity, text)
    if pronoun in _OTHER_GENDER:
        other, gender = _OTHER_GENDER[pronoun]
        if antecedent.mention.gender == gender or 2 * entity.pronouns[other] > entity.pronouns[pronoun]:
            return False
    return not expression.is_plural or (expression.is_name and (pronoun == "it" or not expression.is_list))


def _can_mean_they(at: int, antecedent: Antecedent, entity: Referent, text: TaggedText) -> bool:
    expression, (before, amount, article, *_) = antecedent.expression, text.before(at)
    is_a_part = before.lower == "of" and (amount.tag in ("DT", "CD", "JJ", "JJS") or amount.lower == "none")
    if text.lower[at] == "them" and is_a_part:  # "Both of the boys", but not "the two of Tom and Ann".
        is_definite = expression.needs_article or text.xpos[expression.span[0]] in ("DT", "PRP$")
        return expression.is_plural and is_definite and not expression.is_list and article.lower != "the"
    # "People lose people's homes" would not say whose.
    is_vague = text.lower[expression.span[0]] in _ANYONE or (expression.is_cut and expression.needs_article)
    if is_vague and text.lower[at] == "their" and expression.head in text.sentence(at):
        return False
    if expression.is_plural or entity.pronouns["he"] or entity.pronouns["she"]:
        return expression.is_plural
    # In "Emma says they are closing", they are mostly others. A mention's implied gender would be too wide a
    # test, since every rare name has one.
    if has_gender(text.lower[expression.head]):
        return False
    return (
        antecedent.mention.type in ("person", "organisation", "animal")
        and antecedent.weakest_link >= _SURE_OF_ONE
    )


def _has_a_distractor(at: int, antecedent: Antecedent, text: TaggedText) -> bool:
    """Tells whether "the man who ran", cut to "the man", could be taken for "the man who stayed"."""
    head = antecedent.expression.head
    others = set(range(max(text.sentence(head).start, at - _DISTRACTORS_WITHIN), at)) - {
        head,
        antecedent.nearest.span[1],
    }
    return any(text.lower[other] == text.lower[head] for other in others)
