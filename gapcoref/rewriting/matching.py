"""Whether a wording can mean what a pronoun means: in number and gender, and with no rival near."""

from gapcoref.data_prep.english import TITLE_GENDERS
from gapcoref.data_prep.gendered_words import has_gender
from gapcoref.rewriting.entities import SUBJECT_FORMS, Entity, Source
from gapcoref.rewriting.places import equates
from gapcoref.rewriting.tagged_text import TaggedText

_OTHER_GENDER = {"he": ("she", "feminine"), "she": ("he", "masculine")}
_ANYONE = ("people", "individuals")
_SURE_OF_ONE = 0.8
"""The least link by which "they" is taken for one person or body."""
_LIKE_ONES_WITHIN = 60
"""Words. A like entity further back than this is not confused with the one meant."""


def can_mean(at: int, source: Source, entity: Entity, text: TaggedText) -> bool:
    wording, pronoun = source.wording, SUBJECT_FORMS.get(text.lower[at], "")
    is_far_ahead = source.nearest[0] > at and source.nearest[0] not in text.sentence(at)
    if (is_far_ahead and pronoun not in _OTHER_GENDER) or equates(at, text.lower[wording.head], text):
        return False
    if wording.is_cut and _has_a_like_one(at, source, text):
        return False
    if pronoun == "they":
        return _can_mean_they(at, source, entity, text)
    if pronoun in _OTHER_GENDER:
        other, gender = _OTHER_GENDER[pronoun]
        title = TITLE_GENDERS.get(text.lower[wording.span[0]].rstrip("."))
        if title == gender or 2 * entity.pronouns[other] > entity.pronouns[pronoun]:
            return False
    return not wording.is_plural or (wording.is_name and (pronoun == "it" or not wording.is_list))


def _can_mean_they(at: int, source: Source, entity: Entity, text: TaggedText) -> bool:
    wording, (before, amount, article, *_) = source.wording, text.before(at)
    is_a_part = before.lower == "of" and (amount.tag in ("DT", "CD", "JJ", "JJS") or amount.lower == "none")
    if text.lower[at] == "them" and is_a_part:  # "Both of the boys", but not "the two of Tom and Ann".
        is_definite = wording.needs_article or text.xpos[wording.span[0]] in ("DT", "PRP$")
        return wording.is_plural and is_definite and not wording.is_list and article.lower != "the"
    # "People lose people's homes" would not say whose.
    is_vague = text.lower[wording.span[0]] in _ANYONE or (wording.is_cut and wording.needs_article)
    if is_vague and text.lower[at] == "their" and wording.head in text.sentence(at):
        return False
    if wording.is_plural or entity.pronouns["he"] or entity.pronouns["she"]:
        return wording.is_plural
    if has_gender(text.lower[wording.head]):  # In "Emma says they are closing", they are mostly others.
        return False
    kind = text.tags.types.get(source.mention)
    return kind in (None, "person", "organisation", "animal") and source.weakest_link >= _SURE_OF_ONE


def _has_a_like_one(at: int, source: Source, text: TaggedText) -> bool:
    """Whether "the man who ran", as "the man", could be taken for "the man who stayed"."""
    head = source.wording.head
    others = set(range(max(text.sentence(head).start, at - _LIKE_ONES_WITHIN), at)) - {
        head,
        source.nearest[1],
    }
    return any(text.lower[other] == text.lower[head] for other in others)
