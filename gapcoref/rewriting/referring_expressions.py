"""The referring expression in a mention: those of its words that can stand for the entity elsewhere."""

from dataclasses import dataclass

from e2e_coref.mentions.mention import TaggedMention
from gapcoref.data_prep.core.documents import Span
from gapcoref.data_prep.english.words import DETERMINERS, PERSONAL
from gapcoref.rewriting.noun_phrases import end_with_modifier, noun_phrase_of
from gapcoref.rewriting.tagged_text import FINITE, PROPER, VERBS, TaggedText

_MOST_WORDS = 10


@dataclass(frozen=True)
class ReferringExpression:
    """The short form of a mention, with what is needed to fit it into another sentence."""

    span: Span
    head: int
    opening: str | None
    """What the first word becomes in mid-sentence, or None if it stays as it is."""
    is_name: bool
    is_plural: bool
    is_list: bool = False
    needs_article: bool = False
    is_cut: bool = False
    """A modifier was dropped, which may have told this entity from a similar one."""
    has_doubtful_capital: bool = False
    """It opened a sentence, and nothing shows how it is written elsewhere: "The Hague", "The Danube"."""


def expression_of(
    mention: TaggedMention, text: TaggedText, *, possessive: bool, pronoun: str
) -> ReferringExpression | None:
    """Gives a mention's short form, or None unless it is a noun phrase that refers and is short enough.

    `pronoun` is the one that the text mostly has for the entity: "he", "she", "it", "they" or "".
    """
    one_person, entity_type = pronoun in ("he", "she"), mention.type or ""
    entity_type = (
        "person" if one_person else "" if (entity_type, pronoun) == ("person", "it") else entity_type
    )
    if not (phrase := noun_phrase_of(mention, text, entity_type=entity_type, one_person=one_person)):
        return None
    first, head, end, last, is_name, is_list = phrase
    is_plural = is_list or mention.number == "plural"
    if is_name or not possessive:  # "The Duke of York's", but not "the roof of the shed's".
        end = end_with_modifier(phrase, text)
    is_cut = end < last and not is_name and text.lower[end + 1] not in (",", "(", "--", "—")
    if pronoun == "it" and is_name and end + 1 == mention.span[1] and _ends_a_name(end + 1, text):
        end += 1
    span = _with_delimiters((first, end), text, is_name=is_name)
    if not span or end - first >= _MOST_WORDS:
        return None
    opening, is_doubtful = _opening(
        span, text, is_name=is_name, entity_type=entity_type, is_plural=is_plural and pronoun != "it"
    )
    is_indefinite = text.lower[first] in ("a", "an", "one") and first < end and opening is not None
    if is_indefinite and is_doubtful:
        return None
    is_counted = text.xpos[first] == "CD" and first < end and is_plural
    is_bare = text.xpos[first] not in ("DT", "PRP$") and "POS" not in text.xpos[first:end]
    is_particular = is_counted or (not is_name and (is_cut or (is_plural and _were_met(first, text))))
    needs_article = is_bare and is_particular and not (is_list or is_indefinite)
    is_name = is_name and not (is_indefinite or is_counted)
    return ReferringExpression(
        span, head, opening, is_name, is_plural, is_list, needs_article, is_cut, is_doubtful
    )


def _ends_a_name(at: int, text: TaggedText) -> bool:
    """Tells whether an 's is part of the name before it, as in "We ate at Luigi's"."""
    following = text.after(at)[0]
    return text.lower[at] == "'s" and (
        following.tag in (*FINITE, "IN", "WDT", "CC", ",", ".") or following.at < 0
    )


def _with_delimiters(span: Span, text: TaggedText, *, is_name: bool) -> Span | None:
    """Widens a span to hold inline code whole and quotation marks in pairs, or gives None if it cannot."""
    first, last = span
    for at in span:
        if code := text.code.get(at):
            start, stop = text.word_span(code) or span
            if (start < span[0] or stop > span[1]) and any(text.spaces[start:stop]):
                return None
            first, last = min(first, start), max(last, stop)
    before, after = text.words[max(0, first - 1) : first], text.words[last + 1 : last + 2]
    if text.words[first : last + 1].count('"') % 2:
        return (first, last + 1) if after == ['"'] else (first - 1, last) if before == ['"'] else None
    is_a_quoted_title = is_name and before == after == ['"'] and not text.spaces[first - 1]
    return (first - 1, last + 1) if is_a_quoted_title else (first, last)


def _opening(
    span: Span, text: TaggedText, *, is_name: bool, entity_type: str, is_plural: bool
) -> tuple[str | None, bool]:
    """Gives the first word as it is in mid-sentence, made definite, and whether its capital is in doubt."""
    first, last = span
    word, lower, tag = text.words[first], text.lower[first], text.xpos[first]
    is_indefinite = lower in ("a", "an", "one") and first < last
    if word.islower() or first in text.code:
        return "the" if is_indefinite and first not in text.code else None, False
    if text.has_own_capital(first) and not (word == "A" and text.capitals.opens(first)):
        return None, False
    if lower in DETERMINERS and is_name and first < last and entity_type != "person" and not is_plural:
        second = text.words[first + 1]
        if text.pairs[word, second] > text.pairs[lower, second]:
            return None, False
        if lower != "the":  # "A Winter Abroad" is a title, and "A Boeing 747" is not.
            return lower, True
        is_known = text.pairs[lower, second] or second.isupper() or entity_type == "organisation"
        return lower, not is_known
    if is_indefinite or lower in DETERMINERS or lower in PERSONAL:
        return "the" if is_indefinite else lower, False
    evidence = text.capitals.capital_evidence(first)
    if tag in PROPER or evidence > 0 or (entity_type == "person" and first == last and not is_plural):
        return None, False
    is_ordinary = evidence < 0 or word in text.common_words or tag != "JJ"
    return lower, not is_ordinary


def _were_met(plural: int, text: TaggedText) -> bool:
    """Tells whether a bare plural is specific, as in "I bought apples", and not generic: "Cats purr"."""
    return next((word.tag for word in text.before(plural)[:4] if word.tag in VERBS), "") == "VBD"
