"""Finds dialogue that opens with a dash, as in "—I won, said Ann." and "—I won —said Ann—. Go home."."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise

from gapcoref.data_prep.core.documents import Document, Span
from gapcoref.data_prep.english.words import PREPOSITIONS, word_set

DASHES = word_set("— ― – --")
_REPORTING = word_set(
    "said says say asked asks answered answers replied replies cried cries called shouted exclaimed "
    "whispered muttered murmured added continued repeated began told observed remarked returned retorted "
    "inquired demanded declared explained protested insisted urged agreed snapped sighed laughed yelled"
)
# These run over one letter for each word: a Dash, a Verb of reporting, a Subject pronoun, a Name, a
# determiner (t), the start of a manner or a listener (m), or another word (w).
_WHO_SAID = r"(?: V[SNt] | (?:[SN]{1,4}|t[wN]{1,2}) m?V (?![SNVtw]) )"
_TAG = re.compile(
    rf"""
      D {_WHO_SAID} [^D]* (?:D[.,])?
    | (?<=[,?!]) {_WHO_SAID} [^.,?!]* (?: ,m[^.,?!]* )* [.,?!]*
    """,
    re.VERBOSE,
)
_NEXT_TURN = re.compile(r"(?<=[.?!])D(?=[SN])")
"""Where the turns are lines with no blank line between them."""


def dashed_speech(document: Document, marked: Sequence[Span]) -> list[Span]:
    """None of the spans crosses a `marked` quotation or lies in one.

    Dashes also open the items of a list and the source of a motto. So they open speech only in a text where
    such a paragraph has a tag like "said Ann", or asks what the next one answers.
    """
    words = document.words
    paragraphs = pairwise([*(document.paragraph_starts or ()), len(words)])
    dashed = [(start, stop) for start, stop in paragraphs if stop - start > 2 and words[start] in DASHES]
    shapes = {start: "".join(map(_letter, words[start:stop])) for start, stop in dashed}
    if not any(
        _TAG.search(shapes[a], 1) or "?D" in shapes[a] or (words[b - 1] == "?" and b in shapes)
        for a, b in dashed
    ):
        return []
    openings, closings = sorted(first for first, _ in marked), sorted(last for _, last in marked)
    opened = set(openings)
    return [
        (start + first, start + stop - 1)
        for start, shape in shapes.items()
        for first, stop in _spoken(shape)
        if all(bisect_left(openings, start + at) == bisect_left(closings, start + at) for at in (first, stop))
        and (start + first) not in opened
    ]


def _spoken(shape: str) -> Iterator[tuple[int, int]]:
    """What is left of a paragraph without its tags. A source, such as "— Vera Lund", ends in no stop."""
    cuts = [0, *(at for tag in _TAG.finditer(shape, 1) for at in tag.span()), len(shape)]
    if cuts[2:] or shape[-1] not in "SNVtmw":
        for first, stop in zip(cuts[::2], cuts[1::2], strict=True):
            yield from pairwise(
                [first, *(turn.start() for turn in _NEXT_TURN.finditer(shape, first + 1, stop)), stop]
            )


def _letter(word: str) -> str:
    if word in DASHES:
        return "D"
    if word in _REPORTING:
        return "V"
    if word in ("he", "she", "they", "I", "we"):
        return "S"
    if word in ("the", "a", "his", "her", "my"):
        return "t"
    if word[:1].isupper():
        return "N"
    if word in PREPOSITIONS or word.endswith(("ly", "ing")):
        return "m"
    return "w" if word[:1].isalnum() else word if word in (",", "?", "!", ".") else "-"
