"""MUC, B-cubed, CEAF, BLANC and LEA for one document, all from the sizes of the entities' overlaps."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence

import numpy as np

from gapcoref.data_prep.documents import Span
from gapcoref.eval.metrics.counts import Array, Counts, rates, ratio
from gapcoref.eval.metrics.matching import heaviest_matching

Entities = Sequence[Collection[Span]]
"""No entity is empty, and no mention occurs twice."""


class Overlaps:
    def __init__(self, key: Entities, response: Entities):
        self.key_sizes = [len(entity) for entity in key]
        self.response_sizes = [len(entity) for entity in response]
        owner = {span: k for k, entity in enumerate(key) for span in entity}
        self.shared = Counter(
            (owner[span], r) for r, entity in enumerate(response) for span in entity if span in owner
        )
        """How many mentions key entity k and response entity r have in common, where they have any."""

    def by_mention(self, recalled: float, precise: float) -> Counts:
        return recalled, sum(self.key_sizes), precise, sum(self.response_sizes)

    def summed(self, credit: Callable[[int, int, int], float]) -> Counts:
        """Sums `credit(shared, own size, other size)`, from the key's side and from the response's."""
        sizes = [(n, self.key_sizes[k], self.response_sizes[r]) for (k, r), n in self.shared.items()]
        return self.by_mention(
            sum(credit(n, k, r) for n, k, r in sizes), sum(credit(n, r, k) for n, k, r in sizes)
        )


def _pairs(sizes: Iterable[int]) -> int:
    return sum(size * (size - 1) // 2 for size in sizes)


def mentions(overlaps: Overlaps) -> Counts:
    found = overlaps.shared.total()
    return overlaps.by_mention(found, found)


def muc(overlaps: Overlaps) -> Counts:
    kept = overlaps.shared.total() - len(overlaps.shared)
    key, response = overlaps.key_sizes, overlaps.response_sizes
    return kept, sum(key) - len(key), kept, sum(response) - len(response)


def bcub(overlaps: Overlaps) -> Counts:
    return overlaps.summed(lambda shared, own, _: shared * shared / own)


def ceafm(overlaps: Overlaps) -> Counts:
    best = heaviest_matching(overlaps.shared)
    return overlaps.by_mention(best, best)


def ceafe(overlaps: Overlaps) -> Counts:
    key, response = overlaps.key_sizes, overlaps.response_sizes
    best = heaviest_matching(
        {(k, r): 2 * n / (key[k] + response[r]) for (k, r), n in overlaps.shared.items()}
    )
    return best, len(key), best, len(response)


def lea(overlaps: Overlaps) -> Counts:
    def size_times_share_of_links(shared: int, own: int, other: int) -> float:
        # A singleton has one link, to itself, which only the same singleton keeps.
        return float(other == 1) if own == 1 else shared * (shared - 1) / (own - 1)

    return overlaps.summed(size_times_share_of_links)


def links(overlaps: Overlaps) -> Counts:
    kept = _pairs(overlaps.shared.values())
    return kept, _pairs(overlaps.key_sizes), kept, _pairs(overlaps.response_sizes)


def non_links(overlaps: Overlaps) -> Counts:
    in_key: Counter[int] = Counter()
    in_response: Counter[int] = Counter()
    for (k, r), shared in overlaps.shared.items():
        in_key[k] += shared
        in_response[r] += shared
    # Of the pairs of common mentions, those that neither side links.
    linked = _pairs(in_key.values()) + _pairs(in_response.values()) - _pairs(overlaps.shared.values())
    kept = _pairs([overlaps.shared.total()]) - linked
    key, response = overlaps.key_sizes, overlaps.response_sizes
    return kept, _pairs([sum(key)]) - _pairs(key), kept, _pairs([sum(response)]) - _pairs(response)


_COUNTERS = (muc, bcub, ceafe, ceafm, lea, mentions, links, non_links)
ROW = {counter.__name__: row for row, counter in enumerate(_COUNTERS)}
"""Where each metric is in an array of counts. The three of the CoNLL average come first."""
_CONLL_ROWS = 3


def count(key: Entities, response: Entities, *, conll_only: bool = False) -> Array:
    """The [metric, 4] counts of one document."""
    overlaps = Overlaps(key, response)
    counters = _COUNTERS[:_CONLL_ROWS] if conll_only else _COUNTERS
    return np.array([counter(overlaps) for counter in counters], dtype=np.float64)


def metric_rates(counts: Array, metric: str) -> Array:
    """[..., metric, 4] counts to one metric's [..., 3] recall, precision and F1."""
    if metric != "blanc":
        return rates(counts[..., ROW[metric], :])
    # BLANC averages over the kinds of link that the key has.
    kinds = counts[..., [ROW["links"], ROW["non_links"]], :]
    in_key = (kinds[..., 1:2] > 0).astype(np.float64)
    return ratio((rates(kinds) * in_key).sum(axis=-2), in_key.sum(axis=-2))


def conll_f1(counts: Array) -> Array:
    """In percent."""
    return 100 * rates(counts[..., :_CONLL_ROWS, :])[..., 2].mean(axis=-1)
