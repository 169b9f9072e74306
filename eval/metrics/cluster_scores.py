"""Computes every cluster metric over a corpus, summing counts over documents as `scorer.pl` does."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from gapcoref.data_prep.core.documents import Document
from gapcoref.data_prep.utilities.errors import warn
from gapcoref.eval.metrics.clusters import conll_f1, count, metric_rates
from gapcoref.eval.metrics.counts import Array, Interval, Score, interval, resampled_totals
from gapcoref.eval.metrics.document_pairs import DocumentPair, pair_documents

METRICS = {
    "mentions": "Mentions",
    "muc": "MUC",
    "bcub": "B-cubed",
    "ceafm": "CEAF-m",
    "ceafe": "CEAF-e",
    "blanc": "BLANC",
    "lea": "LEA",
}
"""Each metric has a name in code and JSON, and a label in print."""


@dataclass(frozen=True)
class ClusterScores:
    """All the scores are in percent."""

    mentions: Score
    muc: Score
    bcub: Score
    ceafm: Score
    ceafe: Score
    blanc: Score
    lea: Score
    conll_f1: float
    intervals: Mapping[str, Interval | None] = field(default_factory=dict, repr=False)
    """On request, each metric's F1 and `conll_f1` have confidence intervals."""
    documents: Mapping[str, "ClusterScores"] = field(default_factory=dict, repr=False)
    """On request, each document has scores of its own, under its name."""

    def to_json(self) -> dict[str, Any]:
        result = {metric: getattr(self, metric).to_json() for metric in METRICS}
        result["conll_f1"] = self.conll_f1
        if self.intervals:
            result["intervals"] = {name: ends and list(ends) for name, ends in self.intervals.items()}
        if self.documents:
            result["documents"] = {name: scores.to_json() for name, scores in self.documents.items()}
        return result


def count_pairs(pairs: Sequence[DocumentPair]) -> Array:
    """Returns the [document, metric, 4] counts of a corpus."""
    return np.stack([count(pair.key, pair.response) for pair in pairs])


def statistics(counts: Array) -> dict[str, Array]:
    """Turns [..., metric, 4] counts into the figures that get confidence intervals."""
    by_metric = {metric: 100 * metric_rates(counts, metric)[..., 2] for metric in METRICS}
    return by_metric | {"conll_f1": conll_f1(counts)}


def _scores(counts: Array) -> ClusterScores:
    by_metric: dict[str, Any] = {metric: Score.from_rates(metric_rates(counts, metric)) for metric in METRICS}
    return ClusterScores(**by_metric, conll_f1=float(conll_f1(counts)))


def score_document_pairs(
    pairs: Sequence[DocumentPair], *, per_document: bool = False, intervals: bool = False
) -> ClusterScores:
    counts = count_pairs(pairs)
    scores = _scores(counts.sum(axis=0))
    if per_document:
        documents = {pair.document.key: _scores(own) for pair, own in zip(pairs, counts, strict=True)}
        scores = replace(scores, documents=documents)
    if intervals:
        samples = statistics(resampled_totals(counts))
        if len(pairs) == 1:
            warn("confidence intervals resample documents, and the key has only one")
        scores = replace(scores, intervals={name: interval(values) for name, values in samples.items()})
    return scores


def score_documents(
    key: Sequence[Document], response: Sequence[Document], *, drop_singletons: bool = False
) -> ClusterScores:
    return score_document_pairs(pair_documents(key, response, drop_singletons=drop_singletons))
