"""Reads and writes the brackets of CoNLL and CoNLL-U: `(1` opens a mention of cluster 1, `1)` closes it."""

import re
from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from gapcoref.data_prep.core.documents import Document, Span, SpanCluster
from gapcoref.data_prep.utilities.errors import InputError
from gapcoref.data_prep.utilities.text_files import FilePath

_BRACKET = re.compile(r"\|?(?:\(([^()|]+)(\))?|([^()|]+)\))")
_UNDERSCORE = re.compile(r"(?<=\d)_(?=\()|(?<=\))_(?=[\d(])")
"""Some tools put this between brackets, in place of "|"."""


class Bracket(NamedTuple):
    label: str
    opens: bool
    closes: bool


@lru_cache(maxsize=1 << 14)
def parse_brackets(cell: str) -> tuple[Bracket, ...] | None:
    """Returns the brackets in a cell, or None if the cell holds anything else."""
    brackets, position, cell = [], 0, _UNDERSCORE.sub("|", cell)
    while found := _BRACKET.match(cell, position):
        opened, closed_at_once, closed = found.groups()
        brackets.append(Bracket((opened or closed).strip(), bool(opened), bool(closed_at_once or closed)))
        position = found.end()
    return tuple(brackets) if brackets and cell[position:] in ("", "|") else None


class BracketMatcher:
    """Pairs one document's brackets in the order written. A closing bracket ends the latest open mention."""

    def __init__(self, path: FilePath):
        self._path = path
        self._open: dict[str, list[tuple[int, int]]] = defaultdict(list)
        self.spans: dict[str, list[Span]] = {}

    def add(self, bracket: Bracket, word: int, line: int) -> None:
        label = bracket.label
        if bracket.opens:
            self.spans.setdefault(label, [])
            self._open[label].append((word, line))
        if bracket.closes:
            if not self._open[label]:
                raise InputError(f"'{label})' closes a mention that was never opened", self._path, line)
            self.spans[label].append((self._open[label].pop()[0], word))

    def finish(self) -> dict[str, SpanCluster]:
        """Returns the clusters by label, in order of first appearance."""
        unclosed = [(line, label) for label, starts in self._open.items() for _, line in starts]
        if unclosed:
            line, label = min(unclosed)
            raise InputError(f"the bracket '({label}' is never closed", self._path, line)
        return {label: tuple(sorted(spans)) for label, spans in self.spans.items()}


def bracket_cells(
    document: Document,
    *,
    separator: str,
    may_touch: bool,
    label: Callable[[int], str] = str,
    attributes: Callable[[Span], str] = lambda _: "",
) -> dict[int, str]:
    """Returns the coreference cell of each word that has any brackets.

    `may_touch` lets one mention of a cluster end on the word where the next begins. `label` names a
    cluster by its number, and `attributes` follow that name in an opening bracket.
    """
    opening: dict[int, list[tuple[int, int]]] = defaultdict(list)
    closing: dict[int, list[tuple[int, int]]] = defaultdict(list)
    single: dict[int, list[str]] = defaultdict(list)
    for number, cluster in enumerate(document.clusters, 1):
        _refuse_crossing(document, cluster, may_touch)
        for start, end in cluster:
            if start == end:
                single[start].append(f"({label(number)}{attributes((start, end))})")
            else:
                opening[start].append((-end, number))
                closing[end].append((-start, -number))
    cells = {}
    for word in {*opening, *closing, *single}:
        opens = [f"({label(number)}{attributes((word, -end))}" for end, number in sorted(opening[word])]
        closes = [f"{label(-number)})" for _, number in sorted(closing[word])]
        # With no separator, "(1" before "2)" would read as "(12)".
        cells[word] = separator.join(closes + opens + single[word] if opens else single[word] + closes)
    return cells


def _refuse_crossing(document: Document, cluster: SpanCluster, may_touch: bool) -> None:
    enclosing: list[Span] = []
    for start, end in sorted(cluster, key=lambda span: (span[0], -span[1])):
        while enclosing and enclosing[-1][1] < start + may_touch:
            enclosing.pop()
        if enclosing and enclosing[-1][1] < end:
            first, second = (
                f"{document.text_of(span)!r} {list(span)}" for span in (enclosing[-1], (start, end))
            )
            raise InputError(
                f"in document {document.key}, the mentions {first} and {second} of one cluster cross, "
                "which brackets cannot express; write .jsonl instead"
            )
        enclosing.append((start, end))
