"""Where to cut a text into passages: at headings, else between paragraphs, else between sentences."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate, pairwise
from numbers import Integral

from gapcoref.data_prep.core.gap import TextSpan
from gapcoref.data_prep.text.blocks import Layout
from gapcoref.data_prep.text.tokenising import TokenisedText
from gapcoref.data_prep.utilities.errors import InputError

_CLOSING_MARKUP = re.compile(r"(?:<[^<>]*>|\S)*+\s*")
_LONGEST_INDENT = 80


def chunk_spans(text: str, tokenised: TokenisedText, layout: Layout, most_words: int) -> Iterator[TextSpan]:
    """Yields the offsets of chunks that hold all of the text but the white space between them.

    Words are counted by white space. A sentence, a table's row and a code block are never cut, and a heading
    stays with what follows it, so only these can make a chunk longer than `most_words`.
    """
    if not isinstance(most_words, Integral) or isinstance(most_words, bool) or most_words < 1:
        raise InputError(f"a chunk's words must be a whole number of at least 1, not {most_words!r:.40}")
    blocks, sentences = _blocks(text, tokenised, layout), _sentence_starts(text, tokenised, layout)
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
        if chunk := text[start:end].rstrip():
            yield TextSpan(start, start + len(chunk))


def _blocks(text: str, tokenised: TokenisedText, layout: Layout) -> list[tuple[int, str]]:
    """Gives the offset and kind of each block. The first begins at 0, so that it holds any front matter."""
    kinds: dict[int, str] = {
        _line_start(text, block.start): block.kind for block in layout.blocks if block.kind != "cell"
    } | {_line_start(text, row): "cell" for row in layout.rows}
    for code in layout.code:
        start = _line_start(text, code.start)
        if text[start - 1 : start] == "\n" and tokenised.word_span(code) is None:
            kinds.setdefault(start, "code")
    first, *others = sorted(kinds.items()) or [(0, "paragraph")]
    return [(0, first[1]), *others]


def _sentence_starts(text: str, tokenised: TokenisedText, layout: Layout) -> list[int]:
    """Gives the offsets of the sentences that neither open a block nor lie within a link or emphasis.

    Opening markup goes with the sentence that follows it.
    """
    offsets = tokenised.offsets
    within = {at for span in layout.inline for at in range(span.start + 1, span.end)}
    openers = {bisect_left(offsets, block.start, key=lambda word: word.start) for block in layout.blocks}
    firsts = set(accumulate(map(len, tokenised.document.sentences))) - openers - {0, len(offsets)}
    gaps = (_CLOSING_MARKUP.match(text, offsets[at - 1].end, offsets[at].start) for at in sorted(firsts))
    return [gap.end() for gap in gaps if gap and gap.end() not in within]


def _line_start(text: str, start: int) -> int:
    """Moves an offset back over an indent, or over the markup that opens a row or a quoted line."""
    line = text.rfind("\n", max(0, start - _LONGEST_INDENT), start) + 1
    return line if line and not text[line:start].strip(" \t|>") else start
