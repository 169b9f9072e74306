"""Counts MUC, B-cubed, CEAF, BLANC and LEA for one document, from the sizes of the entities' overlaps."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

import numpy as np

from gapcoref.data_prep.core.documents import Span
from gapcoref.eval.metrics.counts import Array, Counts, rates, ratio

Partition = Sequence[Collection[Span]]
"""No entity is empty, and no mention occurs twice."""
_Edges = Mapping[tuple[int, int], float]
_VERTICES_AT_ONCE = 2000


class Overlaps:
    def __init__(self, key: Partition, response: Partition):
        self.key_sizes = [len(entity) for entity in key]
        self.response_sizes = [len(entity) for entity in response]
        owner = {span: k for k, entity in enumerate(key) for span in entity}
        self.shared = Counter(
            (owner[span], r) for r, entity in enumerate(response) for span in entity if span in owner
        )
        """Key entity k and response entity r have this many mentions in common, where they have any."""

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
"""Each metric has this row in an array of counts. The three of the CoNLL average come first."""
_CONLL_ROWS = 3


def count(key: Partition, response: Partition, *, conll_only: bool = False) -> Array:
    """Returns the [metric, 4] counts of one document."""
    overlaps = Overlaps(key, response)
    counters = _COUNTERS[:_CONLL_ROWS] if conll_only else _COUNTERS
    return np.array([counter(overlaps) for counter in counters], dtype=np.float64)


def metric_rates(counts: Array, metric: str) -> Array:
    """Turns [..., metric, 4] counts into one metric's [..., 3] recall, precision and F1."""
    if metric != "blanc":
        return rates(counts[..., ROW[metric], :])
    # BLANC averages over the kinds of link that the key has.
    kinds = counts[..., [ROW["links"], ROW["non_links"]], :]
    in_key = (kinds[..., 1:2] > 0).astype(np.float64)
    return ratio((rates(kinds) * in_key).sum(axis=-2), in_key.sum(axis=-2))


def conll_f1(counts: Array) -> Array:
    """Returns the mean F1 of MUC, B-cubed and CEAF-e, in percent."""
    return 100 * rates(counts[..., :_CONLL_ROWS, :])[..., 2].mean(axis=-1)


def heaviest_matching(weights: _Edges) -> float:
    """Returns the weight of the heaviest one-to-one matching of a sparse bipartite graph, for CEAF.

    SciPy's solver takes time quadratic in the number of vertices, so it is given as few as can be.
    """
    total = 0.0
    while weights:
        before = len(weights)
        gained, weights = _without_leaves(weights)
        total += gained
        if len(weights) > 0.9 * before:
            return total + _solve(weights)
    return total


def _without_leaves(weights: _Edges) -> tuple[float, _Edges]:
    """Takes the edge of each vertex that has only one, and charges it to its neighbour's other edges.

    A matching that prefers one of those gives the first one up, so the best total is unchanged.
    """
    neighbours: dict[int, dict[int, float]] = defaultdict(dict)
    for (row, column), weight in weights.items():
        neighbours[row][~column] = neighbours[~column][row] = weight
    charged: dict[int, float] = defaultdict(float)
    leaves = [vertex for vertex, edges in neighbours.items() if len(edges) == 1]
    for leaf in leaves:
        if neighbours[leaf]:
            other, weight = neighbours[leaf].popitem()
            charged[other] = max(charged[other], weight - charged[leaf])
            del neighbours[other][leaf]
            if len(neighbours[other]) == 1:
                leaves.append(other)
    rest = {
        (row, column): left
        for (row, column), weight in weights.items()
        if ~column in neighbours[row] and (left := weight - charged[row] - charged[~column]) > 0
    }
    return math.fsum(charged.values()), rest


def _solve(weights: _Edges) -> float:
    """Solves a few connected components at a time."""
    from scipy.sparse import csr_array, eye_array, hstack
    from scipy.sparse.csgraph import connected_components, min_weight_full_bipartite_matching

    rows, columns = np.array(list(weights), dtype=np.int32).T
    columns += rows.max() + 1
    size = columns.max() + 1
    graph = csr_array((np.array(list(weights.values())) + 1.0, (rows, columns)), shape=(size, size))
    _, component = connected_components(graph, directed=False)
    batch = (np.cumsum(np.bincount(component)) // _VERTICES_AT_ONCE)[component]
    total = 0.0
    for chosen in np.unique(batch[rows]):
        inside = batch[rows] == chosen
        part = graph[np.unique(rows[inside])][:, np.unique(columns[inside])]
        if part.shape[0] > part.shape[1]:
            part = part.T
        # The solver matches every row, so each gets a spare column worth 1, and every edge is worth 1 more.
        part = hstack([part, eye_array(part.shape[0])], format="csr")
        total += float((part[min_weight_full_bipartite_matching(part, maximize=True)] - 1).sum())
    return total
