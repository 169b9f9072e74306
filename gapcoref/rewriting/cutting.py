"""Where to cut a text into passages: at headings, else between paragraphs, else between sentences."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate, pairwise
from numbers import Integral

from gapcoref.data_prep.errors import InputError
from gapcoref.data_prep.gap import TextSpan
from gapcoref.resolving.passages import Passage

_CLOSING_MARKUP = re.compile(r"(?:<[^<>]*>|\S)*+\s*")
_LONGEST_INDENT = 80


def cut(passage: Passage, most_words: int) -> Iterator[TextSpan]:
    """Stretches that hold all of the text but the white space between them.

    Words are what white space parts. A sentence, a table's row and a code block are never cut, and a heading
    stays with what follows it, so only these can make a stretch longer than `most_words`.
    """
    if not isinstance(most_words, Integral) or isinstance(most_words, bool) or most_words < 1:
        raise InputError(f"a chunk's words must be a whole number of at least 1, not {most_words!r:.40}")
    text, blocks, sentences = passage.text, _blocks(passage), _sentence_starts(passage)
    starts, held, is_under_a_heading = [0], 0, False
    for (start, kind), (end, _) in pairwise([*blocks, (len(text), "")]):
        bounds = [start, end]
        if (
            kind in ("paragraph", "item")
            and len(text[start:end].split()) + held * is_under_a_heading > most_words
        ):
            bounds[1:1] = sentences[bisect_right(sentences, start) : bisect_left(sentences, end)]
        for at, stop in pairwise(bounds):
            words = len(text[at:stop].split())
            if held and not is_under_a_heading and (kind == "heading" or held + words > most_words):
                starts.append(at)
                held = 0
            held, is_under_a_heading = held + words, kind == "heading"
    for start, end in pairwise([*starts, len(text)]):
        if stretch := text[start:end].rstrip():
            yield TextSpan(start, start + len(stretch))


def _blocks(passage: Passage) -> list[tuple[int, str]]:
    """The start and kind of each. The first begins with the text, front matter and all."""
    text, layout = passage.text, passage.layout
    kinds: dict[int, str] = {
        _line_start(text, block.start): block.kind
        for block in layout.blocks
        if block.kind != "cell" or _opens_a_row(text, block.start)
    }
    for code in layout.code:
        start = _line_start(text, code.start)
        if text[start - 1 : start] == "\n" and passage.tokenised.word_span(code) is None:
            kinds.setdefault(start, "code")
    first, *others = sorted(kinds.items()) or [(0, "paragraph")]
    return [(0, first[1]), *others]


def _sentence_starts(passage: Passage) -> list[int]:
    """Of those that neither open a block nor lie within a link or emphasis. Opening markup goes with them."""
    offsets, layout = passage.tokenised.offsets, passage.layout
    within = {at for span in layout.inline for at in range(span.start + 1, span.end)}
    openers = {bisect_left(offsets, block.start, key=lambda word: word.start) for block in layout.blocks}
    firsts = set(accumulate(map(len, passage.tokenised.document.sentences))) - openers - {0, len(offsets)}
    gaps = (
        _CLOSING_MARKUP.match(passage.text, offsets[at - 1].end, offsets[at].start) for at in sorted(firsts)
    )
    return [gap.end() for gap in gaps if gap and gap.end() not in within]


def _line_start(text: str, start: int) -> int:
    """Back over an indent, or the marks that open a row or a quoted line."""
    line = text.rfind("\n", max(0, start - _LONGEST_INDENT), start) + 1
    return line if line and not text[line:start].strip(" \t|>") else start


def _opens_a_row(text: str, start: int) -> bool:
    before = text[max(0, start - _LONGEST_INDENT) : start].rstrip(" \t|")
    return before.rstrip().endswith("<tr>") or (before.endswith("\n") and text[start] != "<")
