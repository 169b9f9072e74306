"""Rows joined for the LSTMs. Words lie end to end, so that nothing but the recurrence meets padding."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from e2e_coref.training.trainer import Step
from gap_head.ensemble.reading import Reading
from gap_head.ensemble.syntax import head_of

_AROUND_A_MENTION = 5
_BATCHES_A_POOL = 8


class Direction(NamedTuple):
    words: np.ndarray  # [T, R] the word that each row reads at each step; padding comes last
    places: np.ndarray  # [N] each word's place in the flattened `words`


class Packing(NamedTuple):
    rows: np.ndarray  # [N] each word's row
    forward: Direction
    backward: Direction


class Sequences(NamedTuple):
    layout: Packing
    static: np.ndarray  # [N, D]
    vectors: np.ndarray  # [N, D]
    tags: np.ndarray  # [N, 3]
    heads: np.ndarray  # [R, 3] each mention's head word
    nearby: np.ndarray  # [R, 3, W] its words and a few on either side, padded with -1
    measures: np.ndarray  # [R, 3, F]


def layout_of(lengths: Sequence[int]) -> Packing:
    rows = np.repeat(np.arange(len(lengths)), lengths)
    words = np.arange(len(rows))
    forward = words - np.cumsum([0, *lengths])[rows]
    directions = []
    for steps in (forward, np.array(lengths)[rows] - 1 - forward):
        grid = np.zeros((max(lengths), len(lengths)), np.int64)
        grid[steps, rows] = words
        directions.append(Direction(grid, steps * len(lengths) + rows))
    return Packing(rows, *directions)


def sequences_of(readings: Sequence[Reading]) -> Sequences:
    heads, nearby, start = [], [], 0
    for reading in readings:
        shift, stop = start - reading.window.start, start + reading.length
        for span in reading.passage.mentions:
            first, last = span[0] + shift, span[1] + shift
            heads.append(head_of(reading.passage.parse, span).i + shift)
            nearby.append(
                range(max(start, first - _AROUND_A_MENTION), min(stop, last + _AROUND_A_MENTION + 1))
            )
        start = stop
    width = max(map(len, nearby))
    return Sequences(
        layout_of([reading.length for reading in readings]),
        np.concatenate([reading.static[reading.window] for reading in readings]),
        np.concatenate([reading.vectors[reading.window] for reading in readings]),
        np.concatenate([reading.tags[reading.window] for reading in readings]),
        np.reshape(heads, (-1, 3)),
        np.reshape([[*words, *[-1] * (width - len(words))] for words in nearby], (-1, 3, width)),
        np.stack([reading.measures for reading in readings]),
    )


def shuffled_steps(
    lengths: Sequence[int], batch_rows: int, load: Callable[[list[int]], Any], random: np.random.Generator
) -> list[Step]:
    """One epoch. Rows of like length share a batch, which halves the padding."""
    order, pool, batches = random.permutation(len(lengths)).tolist(), _BATCHES_A_POOL * batch_rows, []
    for start in range(0, len(order), pool):
        pooled = sorted(order[start : start + pool], key=lengths.__getitem__)
        # Equal parts, since batch normalisation cannot do with a last batch of a row or two.
        batches += np.array_split(pooled, -(-len(pooled) // batch_rows))
    return [
        Step(len(batches[i]), partial(load, batches[i].tolist())) for i in random.permutation(len(batches))
    ]
