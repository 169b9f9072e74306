"""The heaviest one-to-one matching of a sparse bipartite graph, which CEAF needs.

SciPy's dense solver needs a cell for every pair of entities, and its sparse one takes time quadratic in
their number. This is the Hungarian method with searches that visit only what they reach.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Mapping
from itertools import count

# At equal distances a search takes a way out before it goes further.
_FREE_COLUMN, _UNMATCHED, _TAKEN_COLUMN = range(3)


class _Matching:
    """Keeps `profit[row] + price[column] >= weight` on every edge, with equality on the matched ones."""

    def __init__(self, edges: Mapping[int, list[tuple[int, float]]]):
        self.edges = edges
        self.column_of: dict[int, int | None] = {}
        self.row_of: dict[int, int] = {}
        self.profit: dict[int, float] = {}
        self.price: dict[int, float] = defaultdict(float)

    def add(self, start: int) -> None:
        """Takes in one more row, along the path that costs the others least."""
        profit, price, row_of = self.profit, self.price, self.row_of
        profit[start] = max(0.0, *(weight - price[column] for column, weight in self.edges[start]))
        reached: dict[int, tuple[float, int]] = {}  # column: its distance, and the row before it
        queue: list[tuple[float, int, int, int, int]] = []
        order = count()
        row, distance, step = start, 0.0, _TAKEN_COLUMN
        while step == _TAKEN_COLUMN:
            heapq.heappush(queue, (distance + profit[row], _UNMATCHED, next(order), row, -1))
            for column, weight in self.edges[row]:
                if column not in reached:
                    further = round(distance + profit[row] + price[column] - weight, 12)
                    kind = _TAKEN_COLUMN if column in row_of else _FREE_COLUMN
                    heapq.heappush(queue, (further, kind, next(order), row, column))
            while queue[0][-1] in reached:
                heapq.heappop(queue)
            distance, step, _, row, column = heapq.heappop(queue)
            if step == _TAKEN_COLUMN:
                reached[column] = distance, row
                row = row_of[column]
        profit[start] -= distance
        for visited, (nearer, _) in reached.items():
            price[visited] += distance - nearer
            profit[row_of[visited]] -= distance - nearer
        self._shift(row, column if step == _FREE_COLUMN else None, reached)

    def _shift(self, row: int, column: int | None, reached: Mapping[int, tuple[float, int]]) -> None:
        """Gives `column` to `row`, and the column that it held to the row before it on the path."""
        while True:
            released = self.column_of.get(row)
            self.column_of[row] = column
            if column is not None:
                self.row_of[column] = row
            if released is None:
                return
            column, row = released, reached[released][1]


def heaviest_matching(weights: Mapping[tuple[int, int], float]) -> float:
    """The greatest total of `weights[row, column]` that uses no row and no column twice."""
    edges = defaultdict(list)
    for (row, column), weight in weights.items():
        edges[row].append((column, weight))
    matching = _Matching(edges)
    for row in edges:
        matching.add(row)
    return math.fsum(weights[row, column] for column, row in matching.row_of.items())
