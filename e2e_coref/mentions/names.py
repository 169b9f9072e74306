"""The name that a mention consists of, by the tagger's proper nouns, so that it needs no capitals."""

from collections.abc import Sequence
from itertools import takewhile

from e2e_coref.mentions.mention import Name
from e2e_coref.tagging.tagged_words import TaggedWords
from gapcoref.data_prep.core.documents import Span
from gapcoref.data_prep.english.words import TITLES, word_set

PARTICLES = word_set("de la le du da di del van von der bin al -")
_JOINERS = PARTICLES | word_set("of and for the &")
_NEVER_BEFORE_A_NAME = word_set("ADP SCONJ CCONJ AUX PART")
_MOST_MODIFIERS = 3


def name_of(words: Sequence[str]) -> Name:
    """Titles stand only at the start: "King" is one in "King George", and not in "Carole King"."""
    plain = [word.lower().rstrip(".") for word in words]
    titles = list(takewhile(TITLES.__contains__, plain[:-1]))
    return Name(" ".join(titles), tuple(plain[len(titles) :]))


def name_in(span: Span, text: TaggedWords) -> Span | None:
    """The name in "Mr. Li's", "poor Emma" or "Emma, who left"; None for "Emma's father"."""
    first, last = span
    last -= first < last and text.xpos[last] == "POS"
    last = _before_an_aside(first, last, text)
    start = None
    for at in range(last, first - 1, -1):
        if text.is_proper(at):
            start = at
        elif not (text.words[at].isdigit() or (start is not None and text.words[at] in _JOINERS)):
            break
    if start is None or start - first > _MOST_MODIFIERS:
        return None
    # In "a German" and "the man behind Tesla", the name only describes.
    describes = start > first and text.lower[first] in ("a", "an")
    return None if describes or _NEVER_BEFORE_A_NAME.intersection(text.upos[first:start]) else (start, last)


def _before_an_aside(first: int, last: int, text: TaggedWords) -> int:
    is_list = any(text.words[at] == "and" and text.is_proper(at + 1) for at in range(first, last))
    marks = ("(",) if is_list else (",", "(", "who")
    return next((at - 1 for at in range(first + 1, last + 1) if text.words[at] in marks), last)
