"""From one document's scores to its clusters. Pure NumPy."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from e2e_coref.ops import sigmoid, softmax
from gapcoref.data_prep.documents import Cluster, Span
from gapcoref.data_prep.quotations import Quotation
from gapcoref.data_prep.tags import Tags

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
        for index, (antecedents, beliefs) in enumerate(
            zip(self.antecedents, self.probabilities, strict=True)
        ):
            same[index, :index] = same[:index, index] = np.einsum(
                "c,ck", beliefs[1:], same[antecedents, :index]
            )
        return np.minimum(same, 1)


@dataclass(frozen=True)
class Decoded:
    clusters: tuple[Cluster, ...]
    confidence: dict[Span, float]
    """For each mention, the probability of its link to earlier ones; for a first mention, of being new."""
    tags: Tags | None = None
    """None from a model that has no tagger."""
    quotations: tuple[Quotation, ...] = ()
    """A speaker who is mentioned only once may be in no cluster."""


def decode(scores: SpanScores, *, singleton_threshold: float | None = None) -> Decoded:
    """Each span in turn joins the entity whose mentions together hold most of its antecedent probability.

    Unlinked spans are dropped, unless their probability as mentions passes `singleton_threshold`.
    """
    entity = np.arange(len(scores.spans))
    members: dict[int, list[int]] = {}
    confidence = scores.probabilities[:, 0].copy()
    for index, (antecedents, beliefs) in enumerate(
        zip(scores.antecedents, scores.probabilities, strict=True)
    ):
        if beliefs[0] < 0.5:
            mass = np.bincount(entity[antecedents], beliefs[1:])
            if mass.max() > beliefs[0]:
                entity[index], confidence[index] = mass.argmax(), mass.max()
        members.setdefault(int(entity[index]), []).append(index)
    stands_alone = sigmoid(scores.mention_scores) > (
        2 if singleton_threshold is None else singleton_threshold
    )
    kept = [indices for indices in members.values() if len(indices) > 1 or stands_alone[indices[0]]]
    return Decoded(
        tuple(tuple(scores.spans[index] for index in indices) for indices in kept),
        {scores.spans[index]: min(1.0, float(confidence[index])) for indices in kept for index in indices},
    )
