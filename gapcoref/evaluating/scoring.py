"""Scores any system's output, without TensorFlow."""

from collections.abc import Mapping
from pathlib import Path

from gapcoref.data_prep.errors import InputError
from gapcoref.data_prep.formats.jsonlines import json_text
from gapcoref.data_prep.gap import GapExample
from gapcoref.data_prep.progress import log
from gapcoref.eval.evaluation import Evaluation, Explanation
from gapcoref.eval.metrics.cluster_scores import ClusterScores, score_document_pairs
from gapcoref.eval.metrics.gap_scores import GapScores, group_of, score_gap_pairs
from gapcoref.eval.tables import scores_text
from gapcoref.evaluating.inputs import Source, load_evaluation, name_of


def score(
    key: Source,
    response: Source,
    *,
    drop_singletons: bool = False,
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
        per_document: Fill `documents` with each document's scores.
        intervals: Fill `intervals` with 95% bootstrap confidence intervals.
        group_by: Fill `groups` with the scores for each value of this column of a GAP key.
    """
    evaluation = load_evaluation(key, response, drop_singletons=drop_singletons)
    return _scores(evaluation, per_document=per_document, intervals=intervals, group_by=group_by)


def require_fitting_breakdown(first: object, *, per_document: bool, group_by: str | None) -> None:
    """`first` is a row or a document of the key."""
    if not isinstance(first, GapExample):
        if group_by is not None:
            raise InputError("--group-by is for GAP rows; for clusters, use --per-document")
    elif per_document:
        raise InputError("--per-document is for clusters; for GAP rows, use --group-by COLUMN")
    elif group_by is not None:
        group_of(first, group_by)


def _scores(
    evaluation: Evaluation, *, per_document: bool, intervals: bool, group_by: str | None
) -> ClusterScores | GapScores:
    first = evaluation.key[0] if evaluation.key else None
    require_fitting_breakdown(first, per_document=per_document, group_by=group_by)
    if evaluation.is_gap:
        return score_gap_pairs(evaluation.gap_pairs, group_by=group_by, intervals=intervals)
    return score_document_pairs(evaluation.document_pairs, per_document=per_document, intervals=intervals)


def score_output(
    key: Source,
    response: Source,
    *,
    as_json: bool = False,
    drop_singletons: bool = False,
    per_document: bool = False,
    intervals: bool = False,
    group_by: str | None = None,
    html: Path | None = None,
    title: str | None = None,
    explanations: Mapping[str, Explanation] | None = None,
) -> str:
    """What `score` and `evaluate` print. Writes the report too, if `html` is given."""
    title = title or report_title(key, response)
    evaluation = load_evaluation(
        key, response, title=title, drop_singletons=drop_singletons, explanations=explanations
    )
    scores = _scores(evaluation, per_document=per_document, intervals=intervals, group_by=group_by)
    if html:
        write_html(html, evaluation)
    return json_text(scores.to_json()) if as_json else scores_text(scores)


def report_title(key: Source, response: Source) -> str:
    names = [Path(name).name for name in (name_of(response), name_of(key)) if name]
    return " against ".join(names) or "Scores"


def write_html(path: Path, evaluation: Evaluation) -> None:
    from gapcoref.eval.report import write_report

    write_report(path, [evaluation], title=evaluation.title)
    log.info("Wrote the report to %s", path)
