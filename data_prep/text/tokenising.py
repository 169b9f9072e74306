"""Splits raw text into words and sentences as OntoNotes does, with offsets back into the text."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, pairwise
from typing import Any

import regex

from gapcoref.data_prep.core.documents import Document, Span, spaces_after
from gapcoref.data_prep.core.gap import TextSpan
from gapcoref.data_prep.text.punkt import import_punkt

MAX_SENTENCE_WORDS = 150
"""Longer sentences are cut, so that text without punctuation costs no more than ordinary text."""
_WINDOW_WORDS, _CONTEXT_WORDS = 2000, 50

_TITLES = (
    "mr|mrs|ms|mx|messrs|mme|mlle|dr|prof|rev|fr|hon|st|mt|ft|gen|col|maj|capt|cpt|lt|sgt|adm|cmdr|"
    "gov|sen|rep|pres|vs|cf"
)
_ABBREVIATIONS = "jr|sr|inc|ltd|co|corp|bros|etc|vol|pp|approx|dept|ave|feb|aug|sept|oct|nov|dec"
_LETTER = r"[\p{L}\p{M}\p{N}]"
_CLITIC = rf"(?:n['’ʼ]t|['’ʼ](?:s|re|ve|ll|d|m))(?!{_LETTER})"
_UNSEEN = r"[\s\p{Cc}\p{Cf}]"
_WORD = regex.compile(
    rf"""
      \x1b\[[0-9;]{{0,20}}m(*SKIP)(*FAIL)                  # a terminal's colour code
    | (?:https?://|www\.)[^\s<>"]*[^\s<>".,;:!?)\]'’”]
    | [\w.+-]{{1,64}}@[\w-]{{1,64}}(?:\.[\w-]{{1,64}})+
    | (?:{_TITLES}|{_ABBREVIATIONS}|ph\.d)\.
    | (?:\p{{L}}\.){{2,}}
    | (?-i:(?!I\.)\p{{Lu}}\.)(?=\s+(?-i:\p{{Lu}}))          # an initial
    | \p{{N}}+(?:[.,:]\p{{N}}+)+
    | (?<=[\p{{L}}\p{{M}}\p{{N}}.*]){_CLITIC}
    | {_LETTER}(?:(?!{_CLITIC})(?:{_LETTER}|[_&'’\u00ad]{_LETTER}|\*+(?=\p{{L}})))*  # GAP spells é as *
    | \.{{2,}} | -{{2,}} | `` | ''
    | (?!{_UNSEEN})(?:(.)\1{{15,}}|\p{{Regional_Indicator}}{{2}}|\X)  # a ruled line is one word
    """,
    regex.VERBOSE | regex.IGNORECASE,
)
_PLAIN_QUOTES = str.maketrans("“”‘’", "\"\"''")
_TITLE = re.compile(rf"(?:{_TITLES}|e\.g|i\.e|[a-z])\.", re.IGNORECASE)


@dataclass(frozen=True)
class TokenisedText:
    document: Document
    offsets: tuple[TextSpan, ...]
    """These say where each word of the document lies in the text."""

    def text_span(self, span: Span) -> TextSpan:
        return TextSpan(self.offsets[span[0]].start, self.offsets[span[1]].end)

    def word_span(self, span: TextSpan) -> Span | None:
        """Returns the words that a span of characters touches, or None if it holds only white space."""
        first = bisect_right(self.offsets, span.start, key=lambda word: word.end)
        last = bisect_left(self.offsets, span.end, key=lambda word: word.start) - 1
        return (first, last) if first <= last else None


def tokenise(text: str, *, name: str = "", genre: str = "") -> TokenisedText:
    """Splits a text into words and sentences. Wrapping or indenting the text changes neither."""
    offsets = tuple(TextSpan(*match.span()) for match in _WORD.finditer(text))
    words = [text[start:end] for start, end in offsets]
    space_after = tuple(a.end < b.start for a, b in pairwise(offsets)) + (True,) * bool(offsets)
    sentences = split_sentences(words, space_after)
    return TokenisedText(Document(name, sentences, genre=genre, space_after=space_after), offsets)


def spell_out(document: Document, *, sentence_end: str | None = None) -> tuple[str, TokenisedText]:
    """Joins a document's words into a text, spaced as recorded or as English would have it."""
    gaps = [" " * space for space in spaces_after(document)]
    if sentence_end:
        for stop in accumulate(map(len, filter(None, document.sentences))):
            gaps[stop - 1] = sentence_end
    parts = [word + gap for word, gap in zip(document.words, gaps, strict=True)]
    starts = accumulate(map(len, parts), initial=0)
    offsets = (
        TextSpan(start, start + len(word)) for start, word in zip(starts, document.words, strict=False)
    )
    return "".join(parts).removesuffix(" "), TokenisedText(document, tuple(offsets))


def split_sentences(
    words: Sequence[str], space_after: Sequence[bool] | None = None
) -> tuple[tuple[str, ...], ...]:
    if space_after is None:
        space_after = spaces_after(Document("", (tuple(words),)))
    bounds = sorted({0, *_sentence_ends(words, space_after), *_ends_at_dashes(words, space_after)})
    return cut_sentences(words[first:stop] for first, stop in pairwise(bounds))


def cut_sentences(sentences: Iterable[Sequence[str]]) -> tuple[tuple[str, ...], ...]:
    return tuple(
        tuple(sentence[start : start + MAX_SENTENCE_WORDS])
        for sentence in sentences
        for start in range(0, len(sentence), MAX_SENTENCE_WORDS)
    )


def _ends_at_dashes(words: Sequence[str], space_after: Sequence[bool]) -> Iterator[int]:
    """Yields the sentence ends that older prose marks with a dash, as in "She left.--He stayed"."""
    for index in range(3, len(words) - 1):
        if words[index] in ("--", "—") and (words[index + 1][0].isupper() or words[index + 1] == "“"):
            stop = index - 1 - (words[index - 1] in '"”’')
            if words[stop] in ".!?" and not space_after[index - 1]:
                yield index + 1


@cache
def sentence_splitter() -> Any:
    """Returns NLTK's Punkt (Kiss and Strunk, 2006). It takes our abbreviations, and needs no data files."""
    punkt = import_punkt()
    parameters = punkt.PunktParameters()
    parameters.abbrev_types = {*_TITLES.split("|"), *_ABBREVIATIONS.split("|"), "u.s", "u.k", "a.m", "p.m"}
    return punkt.PunktSentenceTokenizer(parameters)


def _sentence_ends(words: Sequence[str], space_after: Sequence[bool]) -> Iterator[int]:
    """Yields the index after each sentence's last word."""
    parts = [_for_punkt(word) + " " * space for word, space in zip(words, space_after, strict=True)]
    for following in _punkt_ends(parts):
        if (
            following < len(words)
            and space_after[following - 1]
            and not words[following][0].islower()
            and not _TITLE.fullmatch(words[following - 1])
        ):
            yield following
    yield len(words)


def _punkt_ends(parts: Sequence[str]) -> Iterator[int]:
    # NLTK gives up on a text after five seconds, so Punkt reads a window at a time, with context around it.
    for start in range(0, len(parts), _WINDOW_WORDS):
        first = max(0, start - _CONTEXT_WORDS)
        window = parts[first : start + _WINDOW_WORDS + _CONTEXT_WORDS]
        offsets = list(accumulate(map(len, window), initial=0))
        for _, end in sentence_splitter().span_tokenize("".join(window)):
            if start < (following := first + bisect_left(offsets, end)) <= start + _WINDOW_WORDS:
                yield following


def _for_punkt(word: str) -> str:
    # A lone letter is doubled, or Punkt would take "So did I." to end in an initial.
    return word * 2 if len(word) == 1 and word.isalpha() else word[-40:].translate(_PLAIN_QUOTES)
