"""Reads and writes the brackets of CoNLL and CoNLL-U: `(1` opens a mention of cluster 1, `1)` closes it."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import count
from typing import NamedTuple

from gapcoref.data_prep.core.documents import Document, Span, SpanCluster
from gapcoref.data_prep.utilities.errors import InputError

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


class Bracketed(NamedTuple):
    """A mention that a pair of brackets marks."""

    order: int
    """Mentions sort in the order of their opening brackets."""
    entity: str
    span: Span
    label: str
    """All that the opening bracket says, such as "e1-person-2"."""


def pair_brackets(
    cells: Iterable[tuple[int, int, tuple[Bracket, ...]]], entity_of: Callable[[str], str] = str
) -> list[Bracketed]:
    """Pairs one document's brackets as written. A closing bracket ends its entity's latest open mention.

    Each cell is a line number, a word's position and its brackets. `entity_of` finds the id in a label.
    """
    opened: dict[str, list[tuple[int, int, int, str]]] = defaultdict(list)
    mentions, orders = [], count()
    for line, word, brackets in cells:
        for label, opens, closes in brackets:
            entity = entity_of(label)
            if opens:
                opened[entity].append((next(orders), line, word, label))
            if closes:
                if not opened[entity]:
                    raise InputError(f"'{entity})' closes a mention that was never opened", line=line)
                order, _, start, label = opened[entity].pop()
                mentions.append(Bracketed(order, entity, (start, word), label))
    if unclosed := [(line, entity) for entity, own in opened.items() for _, line, _, _ in own]:
        line, entity = min(unclosed)
        raise InputError(f"the bracket '({entity}' is never closed", line=line)
    return mentions


def clusters_of(mentions: Iterable[Bracketed]) -> tuple[SpanCluster, ...]:
    """Returns the clusters in order of first appearance."""
    clusters = defaultdict(list)
    for mention in sorted(mentions):
        clusters[mention.entity].append(mention.span)
    return tuple(tuple(sorted(spans)) for spans in clusters.values())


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
