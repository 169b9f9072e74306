"""Finds a response's mentions in the key's text, however either side is cut into words or spaced."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import accumulate

from gapcoref.data_prep.core.documents import Span
from gapcoref.data_prep.formats.conventions import unescape

LEAST_SHARED = 0.9
"""Two texts count as the same if they share this fraction of their characters."""

_QUOTES = str.maketrans({"`": "'", "‘": "'", "’": "'", '"': "''", "“": "''", "”": "''"})
_ESCAPE = re.compile(r"-[LR][RSC]B-|(?<!\S)/[.?-](?!\S)")
_WINDOWS = (200, 800, 3200)
_IN_STEP = 16
"""After so many equal characters in a row, two texts are in step again."""


@lru_cache(maxsize=1 << 16)
def plain(word: str) -> str:
    """Normalises a word's case, accents, spaces, escaped brackets and quotation marks."""
    spelled = unicodedata.normalize("NFKD", unescape([word.upper()])[0].casefold().translate(_QUOTES))
    return "".join(
        c for c in spelled if not c.isspace() and unicodedata.category(c) not in ("Mn", "Cf", "Cc")
    )


def letters(pieces: Sequence[str]) -> str:
    """Returns only the letters and digits of words or of a text."""
    return "".join(filter(str.isalnum, "".join(_spelled(pieces))))


def _spelled(pieces: Sequence[str]) -> list[str]:
    if isinstance(pieces, str):
        pieces = _ESCAPE.sub(lambda found: plain(found[0]).ljust(len(found[0])), pieces)
    return list(map(plain, pieces))


class Alignment:
    """Aligns two sides. Each is a list of words or a text, whose pieces are then its characters."""

    def __init__(self, key: Sequence[str], response: Sequence[str]):
        ours, theirs = _spelled(key), _spelled(response)
        self._our_starts = list(accumulate(map(len, ours), initial=0))
        self._their_starts = list(accumulate(map(len, theirs), initial=0))
        self._ours, self._theirs = "".join(ours), "".join(theirs)
        self._blocks = list(_equal_runs(self._ours, self._theirs))
        self.is_exact = self._ours == self._theirs
        shared = sum(size for _, _, size in self._blocks)
        self.agrees = shared >= LEAST_SHARED * max(len(self._ours), len(self._theirs))

    def first_difference(self) -> tuple[int, int]:
        """Returns the index of the first piece that differs, on each side."""
        at = _equal_from(self._ours, self._theirs, 0, 0)
        return bisect_right(self._our_starts, at) - 1, bisect_right(self._their_starts, at) - 1

    def cover(self, span: Span) -> Span | None:
        """Returns the key's pieces that a span of the response touches. Spans include their ends."""
        shared = self._shared(span)
        return (self._piece(shared[0][0]), self._piece(shared[-1][1] - 1)) if shared else None

    def exactly(self, span: Span) -> Span | None:
        """Returns the key's pieces that begin and end where a span of the response does."""
        first = self._ours_at(self._their_starts[span[0]])
        last = self._ours_at(self._their_starts[span[1] + 1] - 1)
        if first is None or last is None or last < first:
            return None
        start, end = self._piece(first), self._piece(last)
        has_our_edges = (self._our_starts[start], self._our_starts[end + 1]) == (first, last + 1)
        return (start, end) if has_our_edges else None

    def _piece(self, character: int) -> int:
        return bisect_right(self._our_starts, character) - 1

    def _block_at(self, theirs: int) -> int:
        return max(0, bisect_right(self._blocks, theirs, key=lambda block: block[1]) - 1)

    def _ours_at(self, character: int) -> int | None:
        ours, theirs, size = self._blocks[self._block_at(character)] if self._blocks else (0, 0, 0)
        return ours + character - theirs if theirs <= character < theirs + size else None

    def _shared(self, span: Span) -> list[tuple[int, int]]:
        """Returns the runs of the key's characters that a span of the response has too."""
        start, stop = self._their_starts[span[0]], self._their_starts[span[1] + 1]
        runs = (
            (ours + max(0, start - theirs), ours + min(size, stop - theirs))
            for ours, theirs, size in self._blocks[self._block_at(start) : self._block_at(stop) + 1]
        )
        return [(first, last) for first, last in runs if first < last]


def _equal_from(ours: str, theirs: str, i: int, j: int) -> int:
    most = min(len(ours) - i, len(theirs) - j)
    return next((step for step in range(most) if ours[i + step] != theirs[j + step]), most)


def _equal_runs(ours: str, theirs: str) -> Iterator[tuple[int, int, int]]:
    """Yields each equal run's two starts and its length. `difflib` is quadratic, so it sees windows."""
    i = j = 0
    while i < len(ours) and j < len(theirs):
        if size := _equal_from(ours, theirs, i, j):
            yield i, j, size
            i, j = i + size, j + size
            continue
        for window in _WINDOWS:
            matcher = SequenceMatcher(None, ours[i : i + window], theirs[j : j + window], autojunk=False)
            *blocks, _ = matcher.get_matching_blocks()
            in_step = [number for number, block in enumerate(blocks) if block.size >= _IN_STEP]
            if in_step or (i + window >= len(ours) and j + window >= len(theirs)):
                break
        blocks = blocks[: in_step[-1] + 1] if in_step else blocks
        yield from ((i + a, j + b, size) for a, b, size in blocks)
        if not in_step:
            return
        i, j = i + blocks[-1].a + blocks[-1].size, j + blocks[-1].b + blocks[-1].size
