"""Matches a response's mentions with the key's: by span, or by head as in CorefUD."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Literal, get_args

import numpy as np

from gapcoref.data_prep.core.documents import Document, Span, SpanCluster
from gapcoref.data_prep.english.heads import head_of
from gapcoref.data_prep.utilities.grouping import groups_of

Match = Literal["exact", "head", "partial"]
MATCHES = get_args(Match)

_MENTIONS_AT_ONCE = 4000


class Unmatched(tuple[int, int]):
    """This mention of a response is shown at its words, but is wrong even if the key has them too."""

    def __eq__(self, other: object) -> bool:
        return self is other

    def __ne__(self, other: object) -> bool:
        return self is not other

    __hash__ = tuple.__hash__


def matched(
    key: Sequence[SpanCluster],
    response: Sequence[SpanCluster],
    gold: Document,
    system: Document,
    match: Match,
) -> tuple[SpanCluster, ...]:
    """Returns the response, with each mention that matches one of the key's moved to that one's span."""
    ours = {span: head_of(span, gold, system) for span in chain(*key)}
    theirs = {span: head_of(span, system, gold) for span in chain(*response) if type(span) is not Unmatched}
    partner = {
        span: span for span in ours if span in theirs and (match == "partial" or ours[span] == theirs[span])
    }
    left = {span: head for span, head in ours.items() if span not in partner}
    right = {span: head for span, head in theirs.items() if span not in partner}
    partner |= _best_pairs(left, right, match)

    def stand_in(span: Span) -> Span:
        return partner.get(span) or (Unmatched(span) if span in ours else span)

    return tuple(sorted(tuple(sorted(map(stand_in, entity))) for entity in response))


def _best_pairs(key: dict[Span, int], response: dict[Span, int], match: Match) -> Iterator[tuple[Span, Span]]:
    """Finds the assignment that covers the largest shares of the key's mentions, as CorefUD's scorer does.

    Its ties fall as in that scorer only if the solver sees the same matrix, so only a huge one is cut up.
    """
    from scipy.optimize import linear_sum_assignment

    for group in groups_of(_overlapping(key, response), _MENTIONS_AT_ONCE, len):
        spans = list(chain(*group))
        rows, columns = ([span for span in spans if span in side] for side in (key, response))
        shares = np.zeros((len(rows), len(columns)))
        with_head = defaultdict(list)
        for column, span in enumerate(columns):
            with_head[response[span]].append(column)
        for row, (start, end) in enumerate(rows):
            head = key[start, end]
            inside = range(bisect_left(columns, (start, start)), bisect_right(columns, (head, end)))
            fitting = (
                with_head[head] if match == "head" else [c for c in inside if head <= columns[c][1] <= end]
            )
            for column in fitting:
                first, last = columns[column]
                shares[row, column] = (min(end, last) - max(start, first) + 1) / (end - start + 1)
        for row, column in zip(*linear_sum_assignment(-shares), strict=True):
            if shares[row, column]:
                yield columns[column], rows[row]


def _overlapping(*sides: dict[Span, int]) -> list[list[Span]]:
    """Sorts all the spans into runs that share no word."""
    runs: list[list[Span]] = []
    reach = -1
    for span in sorted(set(chain(*sides))):
        if span[0] > reach:
            runs.append([])
        runs[-1].append(span)
        reach = max(reach, span[1])
    return runs
