"""What the ranker says of one text: its spans, and the scores of their links. Pure NumPy."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from e2e_coref.ops import softmax
from gapcoref.data_prep.core.documents import Span

IMPOSSIBLE = -1e9
"""The score of a masked choice. It is finite so that gradients stay finite."""


@dataclass(frozen=True)
class SpanScores:
    spans: tuple[Span, ...]  # [K] in the order of the text
    mention_scores: np.ndarray  # [K]
    head_weights: np.ndarray  # [K, W]
    vectors: np.ndarray  # [K, D]
    antecedents: np.ndarray  # [K, C] indices of spans; 0 where the score is impossible
    scores: np.ndarray  # [K, 1 + C]

    @classmethod
    def empty(cls) -> "SpanScores":
        nothing = np.zeros((0, 1))
        return cls((), nothing[:, 0], nothing, nothing, np.zeros((0, 0), int), nothing)

    @cached_property
    def probabilities(self) -> np.ndarray:
        return softmax(self.scores.astype(np.float64), axis=1)

    @cached_property
    def bounds(self) -> np.ndarray:
        """[2, K] the spans' first and last words."""
        return np.array(self.spans).reshape(-1, 2).T

    @cached_property
    def index_of(self) -> dict[Span, int]:
        return {span: index for index, span in enumerate(self.spans)}

    def links_of(self, span: Span) -> dict[Span, float]:
        """The log odds of each possible antecedent against none."""
        if (row := self.index_of.get(span)) is None:
            return {}
        none, *values = self.scores[row].tolist()
        links = zip(self.antecedents[row].tolist(), values, strict=True)
        return {self.spans[index]: value - none for index, value in links if value > IMPOSSIBLE / 2}

    @cached_property
    def same_entity(self) -> np.ndarray:
        """[K, K] the exact probability that two spans share a cluster, if each picks its link alone.

        A span shares a cluster with an earlier one just when its antecedent does.
        """
        same = np.eye(len(self.spans))
        for index, (antecedents, probabilities) in enumerate(
            zip(self.antecedents, self.probabilities, strict=True)
        ):
            same[index, :index] = same[:index, index] = np.einsum(
                "c,ck", probabilities[1:], same[antecedents, :index]
            )
        return np.minimum(same, 1)
