"""Checks that a referring expression agrees with a pronoun, and that nothing else has a claim to it."""

from e2e_coref.mentions.mention import TaggedMention
from gapcoref.data_prep.english.gendered_words import has_gender
from gapcoref.rewriting.referents import SUBJECT_FORMS, Antecedent, Referent
from gapcoref.rewriting.tagged_text import TaggedText

_OTHER_GENDER = {"he": ("she", "feminine"), "she": ("he", "masculine")}
_SURE_OF_ONE = 0.8
"""Only a link with this confidence or more lets "they" stand for one person or organisation."""
_DISTRACTORS_WITHIN = 60
"""A similar entity that is more words back than this is not confused with the one that is meant."""


def could_take(mention: TaggedMention, word: str) -> bool:
    """Tells whether a mention has the type, number and gender of a pronoun."""
    pronoun = SUBJECT_FORMS.get(word, "they")
    if mention.kind == "pronoun":
        return SUBJECT_FORMS.get(mention.word) == pronoun
    if pronoun == "they" or mention.number == "plural":
        return pronoun == "they" and mention.number == "plural"
    if pronoun == "it":
        return mention.type not in ("person", "time")
    return mention.type in ("person", "animal") and mention.gender != _OTHER_GENDER[pronoun][1]


def can_mean(at: int, antecedent: Antecedent, entity: Referent, text: TaggedText) -> bool:
    """Tells whether the antecedent's words would mean what the pronoun at this index means."""
    expression, pronoun, parent = (
        antecedent.expression,
        SUBJECT_FORMS.get(text.lower[at], ""),
        text.parents[at],
    )
    is_far_ahead = antecedent.nearest.span[0] >= text.sentence(at).stop and pronoun not in _OTHER_GENDER
    # "It is a hard job" would be "the job is a hard job".
    is_circular = text.lower[parent] == text.lower[expression.head] and text.relations[at] == "nsubj"
    if is_far_ahead or is_circular or _may_be_bound(at, text):
        return False
    if expression.is_cut and _has_a_distractor(at, antecedent, text):
        return False
    if pronoun == "they":
        return _can_mean_they(at, antecedent, entity, text)
    if pronoun in _OTHER_GENDER:
        other, gender = _OTHER_GENDER[pronoun]
        if antecedent.mention.gender == gender or 2 * entity.pronouns[other] > entity.pronouns[pronoun]:
            return False
        # A noun and a number mostly label a place or a thing, whatever the tagger makes of them.
        if entity.type not in ("person", "animal") or text.words[expression.span[1]].isdigit():
            return False
    return not expression.is_plural or (expression.is_name and (pronoun == "it" or not expression.is_list))


def _may_be_bound(at: int, text: TaggedText) -> bool:
    """Tells whether a quantified subject may bind a pronoun: "Each party tells the other of its plans"."""
    return any(
        text.relations[word] == "nsubj"
        and text.parents[word] != text.parents[at]
        and not {"each", "every", "either", "neither", "any", "no"}.isdisjoint(
            text.lower[own] for own in (word, *text.children(word, "det"))
        )
        and (text.number[word] != "plural" or text.number[at] == "plural")
        for word in range(text.sentence(at).start, at)
    )


def _can_mean_they(at: int, antecedent: Antecedent, entity: Referent, text: TaggedText) -> bool:
    expression, (before, amount, article, *_) = antecedent.expression, text.before(at)
    is_definite = expression.needs_article or text.xpos[expression.span[0]] in ("DT", "PRP$")
    is_a_part = before.lower == "of" and (amount.tag in ("DT", "CD", "JJ", "JJS") or amount.lower == "none")
    if text.lower[at] == "them" and is_a_part:  # "Both of the boys", but not "the two of Tom and Ann".
        return expression.is_plural and is_definite and not expression.is_list and article.lower != "the"
    # "People lose people's homes" would not say whose.
    is_vague = not expression.is_name and (expression.is_cut if expression.needs_article else not is_definite)
    if is_vague and text.lower[at] == "their" and expression.head in text.sentence(at):
        return False
    is_an_owner = entity.type in ("person", "organisation", "animal")
    if text.lower[at] == "theirs" and not is_an_owner:  # The link may be to what is owned.
        return False
    if expression.is_plural or entity.pronouns["he"] or entity.pronouns["she"]:
        return expression.is_plural
    # In "Emma says they are closing", they are mostly others. A mention's implied gender would be too wide a
    # test, since every rare name has one.
    # A noun of another sentence may be a collective, as "the crew" is.
    is_one = expression.is_name or expression.head in text.sentence(at)
    is_sure = is_one and antecedent.weakest_link >= _SURE_OF_ONE
    return is_an_owner and is_sure and not has_gender(text.lower[expression.head])


def _has_a_distractor(at: int, antecedent: Antecedent, text: TaggedText) -> bool:
    """Tells whether "the man who ran", cut to "the man", could be taken for "the man who stayed"."""
    head = antecedent.expression.head
    others = set(range(max(text.sentence(head).start, at - _DISTRACTORS_WITHIN), at))
    return any(text.lower[other] == text.lower[head] for other in others - {head, antecedent.nearest.span[1]})
