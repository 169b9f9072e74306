"""The heaviest one-to-one matching of a sparse bipartite graph, which CEAF needs.

SciPy's sparse solver takes time quadratic in the number of vertices, so it is given as few as can be.
"""

import math
from collections import defaultdict
from collections.abc import Mapping

import numpy as np

_Edges = Mapping[tuple[int, int], float]
_VERTICES_AT_ONCE = 2000


def heaviest_matching(weights: _Edges) -> float:
    """The greatest total of `weights[row, column]` that uses no row and no column twice."""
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
