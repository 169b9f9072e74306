"""Scores any system's output, without TensorFlow."""

from gapcoref.data_prep.core.gap import GapExample
from gapcoref.data_prep.utilities.errors import InputError
from gapcoref.eval.evaluation import Evaluation
from gapcoref.eval.metrics.cluster_scores import ClusterScores, score_document_pairs
from gapcoref.eval.metrics.gap_scores import GapScores, group_of, score_gap_pairs
from gapcoref.eval.metrics.matching import Match
from gapcoref.evaluating.inputs import KeyOrResponse, load_evaluation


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


def require_fitting_breakdown(first: object, *, per_document: bool, group_by: str | None) -> None:
    """Refuses a breakdown that does not fit the key, of which `first` is a row or a document."""
    if not isinstance(first, GapExample):
        if group_by is not None:
            raise InputError("--group-by is for GAP rows; for clusters, use --per-document")
    elif per_document:
        raise InputError("--per-document is for clusters; for GAP rows, use --group-by COLUMN")
    elif group_by is not None:
        group_of(first, group_by)


def scores_of(
    evaluation: Evaluation, *, per_document: bool, intervals: bool, group_by: str | None
) -> ClusterScores | GapScores:
    first = evaluation.key[0] if evaluation.key else None
    require_fitting_breakdown(first, per_document=per_document, group_by=group_by)
    if evaluation.is_gap:
        return score_gap_pairs(evaluation.gap_pairs, group_by=group_by, intervals=intervals)
    return score_document_pairs(evaluation.document_pairs, per_document=per_document, intervals=intervals)
