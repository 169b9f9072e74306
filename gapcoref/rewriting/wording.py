"""The short form of a mention: those of its words that can stand for the entity elsewhere."""

from dataclasses import dataclass

from gapcoref.data_prep.documents import Span
from gapcoref.data_prep.english import DETERMINERS, PERSONAL
from gapcoref.rewriting.noun_phrases import end_with_modifier, noun_phrase_of
from gapcoref.rewriting.tagged_text import FINITE, PROPER, VERBS, TaggedText

_MOST_WORDS = 10


@dataclass(frozen=True)
class Wording:
    span: Span
    head: int
    opening: str | None
    """What the first word becomes in mid-sentence; None if it stays as it is."""
    is_name: bool
    is_plural: bool
    is_list: bool = False
    needs_article: bool = False
    is_cut: bool = False
    """A modifier was dropped, which may have told this entity from a like one."""
    has_doubtful_capital: bool = False
    """It opened a sentence, and nothing shows how it is written elsewhere: "The Hague", "The Danube"."""


def wording_of(mention: Span, text: TaggedText, *, possessive: bool, pronoun: str) -> Wording | None:
    """None unless the mention is a noun phrase that refers, and has a form short enough to repeat.

    `pronoun` is the one that the text mostly has for the entity: "he", "she", "it", "they" or "".
    """
    one_person, kind = pronoun in ("he", "she"), text.tags.types.get(mention, "")
    kind = "person" if one_person else "" if (kind, pronoun) == ("person", "it") else kind
    if not (phrase := noun_phrase_of(mention, text, kind=kind, one_person=one_person)):
        return None
    first, head, end, last, is_name, is_list = phrase
    is_plural = is_list or "plural" in (text.tags.number[head], text.tags.number[end])
    if is_name or not possessive:  # "The Duke of York's", but not "the roof of the shed's".
        end = end_with_modifier(phrase, text)
    is_cut = end < last and not is_name and text.lower[end + 1] not in (",", "(", "--", "—")
    if pronoun == "it" and is_name and end + 1 == mention[1] and _ends_a_name(end + 1, text):
        end += 1
    span = _with_marks((first, end), text, is_name=is_name)
    if not span or end - first >= _MOST_WORDS:
        return None
    opening, is_doubtful = _opening(
        span, text, is_name=is_name, kind=kind, is_plural=is_plural and pronoun != "it"
    )
    is_indefinite = text.lower[first] in ("a", "an", "one") and first < end and opening is not None
    if is_indefinite and is_doubtful:
        return None
    is_counted = text.xpos[first] == "CD" and first < end and is_plural
    is_bare = text.xpos[first] not in ("DT", "PRP$") and "POS" not in text.xpos[first:end]
    is_particular = is_counted or (not is_name and (is_cut or (is_plural and _were_met(first, text))))
    needs_article = is_bare and is_particular and not (is_list or is_indefinite)
    is_name = is_name and not (is_indefinite or is_counted)
    return Wording(span, head, opening, is_name, is_plural, is_list, needs_article, is_cut, is_doubtful)


def _ends_a_name(at: int, text: TaggedText) -> bool:
    """As the 's of "We ate at Luigi's" does."""
    following = text.after(at)[0]
    return text.lower[at] == "'s" and (
        following.tag in (*FINITE, "IN", "WDT", "CC", ",", ".") or following.at < 0
    )


def _with_marks(span: Span, text: TaggedText, *, is_name: bool) -> Span | None:
    """Code is taken whole, and quotation marks in pairs."""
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
    span: Span, text: TaggedText, *, is_name: bool, kind: str, is_plural: bool
) -> tuple[str | None, bool]:
    """The first word in mid-sentence, and definite now, with whether its capital is in doubt."""
    first, last = span
    word, lower, tag = text.words[first], text.lower[first], text.xpos[first]
    is_indefinite = lower in ("a", "an", "one") and first < last
    if word.islower() or first in text.code:
        return "the" if is_indefinite and first not in text.code else None, False
    if text.has_own_capital(first) and not (word == "A" and text.names.opens(first)):
        return None, False
    if lower in DETERMINERS and is_name and first < last and kind != "person" and not is_plural:
        second = text.words[first + 1]
        if text.pairs[word, second] > text.pairs[lower, second]:
            return None, False
        if lower != "the":  # "A Winter Abroad" is a title, and "A Boeing 747" is not.
            return lower, True
        is_known = text.pairs[lower, second] or second.isupper() or kind == "organisation"
        return lower, not is_known
    if is_indefinite or lower in DETERMINERS or lower in PERSONAL:
        return "the" if is_indefinite else lower, False
    evidence = text.names.capital_evidence(first)
    if tag in PROPER or evidence > 0 or (kind == "person" and first == last and not is_plural):
        return None, False
    is_ordinary = evidence < 0 or word in text.common_words or (tag != "JJ" and not text.is_guessed)
    return lower, not is_ordinary


def _were_met(plural: int, text: TaggedText) -> bool:
    """A bare plural is some particular things in "I bought apples", and the kind in "Cats purr"."""
    return next((word.tag for word in text.before(plural)[:4] if word.tag in VERBS), "") == "VBD"
