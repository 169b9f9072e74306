"""The first pruning: the best spans of each document, none crossing another."""

from functools import partial

import numpy as np

from e2e_coref import ops
from e2e_coref.batching import Batch
from e2e_coref.ops import Tensor
from e2e_coref.settings import RankerSettings

_FEWEST_SPANS = 8
"""A short text has more mentions a word than the quota allows: "She told him it was hers." has four."""
_DENSE_SHARE, _DENSE_SPANS = 0.4, 60
"""In prediction, any text may keep the papers' share of spans up to this many, which costs little."""


def prune_spans(scores: Tensor, batch: Batch, settings: RankerSettings, training: bool) -> Tensor:
    """[K] indices of the candidate spans to keep, in the order of the text."""
    choose = partial(
        best_spans,
        per_word=settings.spans_per_word,
        no_crossing=settings.prune_crossing,
        generous=not training,
    )
    return ops.indices_from(choose, scores, batch.starts, batch.ends, batch.forced, batch.document)


def best_spans(
    scores: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    forced: np.ndarray,
    document: np.ndarray,
    *,
    per_word: float,
    no_crossing: bool,
    generous: bool = False,
) -> np.ndarray:
    """Forced spans come on top of the quota, and displace none."""
    word_bounds = np.cumsum([0, *np.bincount(document)])
    span_bounds = np.searchsorted(starts, word_bounds)
    latest_end, earliest_start = [-1] * len(document), [len(document)] * len(document)
    kept = forced.copy()
    for words, first, stop in zip(np.diff(word_bounds), span_bounds, span_bounds[1:], strict=False):
        quota = max(int(per_word * words), min(words, _FEWEST_SPANS))
        if generous:
            quota = max(quota, min(int(_DENSE_SHARE * words), _DENSE_SPANS))
        order = first + np.argsort(-scores[first:stop], kind="stable")
        for index, start, end in zip(
            order.tolist(), starts[order].tolist(), ends[order].tolist(), strict=True
        ):
            if (
                no_crossing
                and start < end
                and (max(latest_end[start + 1 : end + 1]) > end or min(earliest_start[start:end]) < start)
            ):
                continue
            kept[index] = True
            latest_end[start] = max(latest_end[start], end)
            earliest_start[end] = min(earliest_start[end], start)
            quota -= 1
            if not quota:
                break
    return np.flatnonzero(kept).astype(np.int32)
