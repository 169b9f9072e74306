"""The words of a main mention that can stand where a pronoun stood."""

from gapcoref.data_prep.documents import Span
from gapcoref.data_prep.english import (
    DETERMINERS,
    PERSONAL,
    PREPOSITIONS,
    RELATIVES,
    NameFinder,
    is_plural,
    word_set,
)

_MOST_WORDS = 12
_RELATIVES = RELATIVES | {"where"}
_TRAILING = word_set(", ; : . ! ? - -- — (")
_PAIRS = (('"', '"'), ("(", ")"), ("[", "]"), ("`", "`"), ("*", "*"), ("_", "_"))


def core_of(main: Span, names: NameFinder, *, possessive: bool, plural: bool) -> Span | None:
    """The mention without a final 's or an aside; None if even that is too long to repeat."""
    first, last = names.without_possessive(main)
    words = names.words
    is_list = plural and "and" in words[first : last + 1]
    last = next((at - 1 for at in range(first + 1, last + 1) if _opens_an_aside(names, at, is_list)), last)
    if possessive or last - first >= _MOST_WORDS:
        last = next((at - 1 for at in range(first + 1, last + 1) if _opens_a_clause(words, at)), last)
    while last > first and words[last] in _TRAILING:
        last -= 1
    for opening, closing in _PAIRS:
        marks = sum(word in (opening, closing) for word in words[first : last + 1])
        if marks % 2 and words[last + 1 : last + 2] == [closing]:
            last += 1
        elif marks % 2 and first and words[first - 1] == opening:
            first -= 1
        elif marks % 2:
            return None
    return (first, last) if last - first < _MOST_WORDS else None


def _opens_a_clause(words: list[str], at: int) -> bool:
    return words[at] in _RELATIVES and words[at - 1] not in PREPOSITIONS


def _opens_an_aside(names: NameFinder, at: int, is_list: bool) -> bool:
    """A comma may also part a list, two adjectives or a date."""
    before, word, after = (*names.words[at - 1 : at + 2], "")[:3]
    if word != ",":
        return word in ("(", "--", "—")
    if after in _RELATIVES:
        return True
    ends_a_noun = not before.islower() or after in DETERMINERS or after.istitle() or after.endswith("ing")
    return not is_list and ends_a_noun and not (before.isdigit() and after.isdigit())


def first_word_within_a_sentence(core: Span, names: NameFinder, *, common: bool) -> str | None:
    """The first word as it is written in mid-sentence, and definite now; None if it needs no change."""
    words = names.words[core[0] : core[1] + 1]
    lower = words[0].lower()
    if lower in ("a", "an") and len(words) > 1 and words[1] not in ("few", "lot", "couple", "number"):
        return "the" if words[0].islower() or names.opens(core[0]) else None
    if not names.opens(core[0]) or words[0] == "I" or not words[0].istitle():
        return None
    if lower in DETERMINERS or lower in PERSONAL:
        return lower
    # A common word may still be a name, as in "Bill" or "Target"; those are seldom plural or adjectives.
    leads_a_phrase = len(words) > 1 and words[1].isalpha() and words[1].islower() and words[1] != "and"
    is_plural_noun = len(words) == 1 and is_plural([lower])
    evidence = names.capital_evidence(core[0])
    if names.name(core) and not is_plural_noun and (evidence >= 0 or len(words) > 1):
        return None
    is_ordinary = evidence < 0 or (evidence == 0 and common and (leads_a_phrase or is_plural_noun))
    return lower if is_ordinary else None
