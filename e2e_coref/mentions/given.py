"""Clustering spans that the user gives, in place of those that the ranker would find."""

from bisect import bisect_right
from dataclasses import replace
from itertools import accumulate, chain

import numpy as np

from e2e_coref.scores import SpanScores
from gapcoref.data_prep.core.documents import Document, Span
from gapcoref.data_prep.english.heads import predict_head
from gapcoref.data_prep.utilities.errors import InputError

LEAST_MENTION_SCORE = 1.0
"""The best for `base` on both dev splits. Higher, it begins to link spans that have nothing in common."""
_MOST_AT_ONCE = 4000


def check_density(document: Document) -> None:
    """The ranker's memory grows with the square of the spans that it holds."""
    starts = sorted(start for start, _ in set(chain(*document.clusters)))
    if any(last - first < _MOST_AT_ONCE for first, last in zip(starts, starts[_MOST_AT_ONCE:], strict=False)):
        raise InputError(
            f"{document.key or 'the text'} has over {_MOST_AT_ONCE:,} mentions within as many words"
        )


def stand_ins(document: Document, max_width: int) -> dict[Span, Span]:
    """From the spans to rank to the document's mentions. Which cluster a mention is in is not looked at.

    The ranker knows no span that is too wide or crosses sentences. The widest part around its head that is
    no other mention stands in for it.
    """
    starts = list(accumulate(map(len, document.sentences), initial=0))
    mentions = sorted(set(chain(*document.clusters)))
    chosen = {
        (start, end): (start, end)
        for start, end in mentions
        if end - start < max_width and bisect_right(starts, start) == bisect_right(starts, end)
    }
    for span in [span for span in mentions if span not in chosen]:
        head = predict_head(document, span)
        sentence = bisect_right(starts, head)
        earliest = max(span[0], starts[sentence - 1], head - max_width + 1)
        parts = (
            (first, last)
            for first in range(earliest, head + 1)
            for last in range(min(span[1], starts[sentence] - 1, first + max_width - 1), head - 1, -1)
        )
        if part := next((part for part in parts if part not in chosen), None):
            chosen[part] = span
    return chosen


def as_mentions(scores: SpanScores) -> SpanScores:
    """A link's score includes how likely both ends are to be mentions, which here is not in doubt."""
    lift = np.maximum(0, LEAST_MENTION_SCORE - scores.mention_scores)
    changed = scores.scores.copy()
    changed[:, 1:] += lift[:, None] + lift[scores.antecedents]
    return replace(scores, scores=changed)
