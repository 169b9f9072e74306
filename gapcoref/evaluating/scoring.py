"""Scores any system's output, without TensorFlow."""

from gapcoref.eval.evaluation import Evaluation
from gapcoref.eval.metrics.cluster_scores import ClusterScores, score_document_pairs
from gapcoref.eval.metrics.gap_scores import GapScores, score_gap_pairs
from gapcoref.eval.metrics.matching import Match
from gapcoref.evaluating.inputs import KeyOrResponse, load_evaluation, require_fitting


def score(
    key: KeyOrResponse,
    response: KeyOrResponse,
    *,
    drop_singletons: bool = False,
    match: Match = "exact",
    per_document: bool = False,
    intervals: bool = False,
    group_by: str | None = None,
) -> ClusterScores | GapScores:
    """Scores `response` against `key`, in percent. The result's `to_json()` gives a plain dict.

    Each side is a file, a folder, a dataset's name such as "gap:validation", or data: a list of clusters
    of inclusive (first word, last word) pairs, or a dict of such lists by document name. GAP answers are
    a dict from ID to (A, B) labels or (A, B, neither) probabilities.

    Args:
        drop_singletons: Remove entities of one mention from both sides first.
        match: When two mentions are the same: "exact", or CorefUD's "head" or "partial".
        per_document: Fill `documents` with each document's scores.
        intervals: Fill `intervals` with 95% bootstrap confidence intervals.
        group_by: Fill `groups` with the scores for each value of this column of a GAP key.
    """
    evaluation = load_evaluation(key, response, drop_singletons=drop_singletons, match=match)
    return scores_of(evaluation, per_document=per_document, intervals=intervals, group_by=group_by)


def scores_of(
    evaluation: Evaluation,
    *,
    per_document: bool = False,
    intervals: bool = False,
    group_by: str | None = None,
) -> ClusterScores | GapScores:
    require_fitting(evaluation.key, per_document=per_document, group_by=group_by)
    if evaluation.is_gap:
        return score_gap_pairs(evaluation.gap_pairs, group_by=group_by, intervals=intervals)
    return score_document_pairs(evaluation.document_pairs, per_document=per_document, intervals=intervals)
