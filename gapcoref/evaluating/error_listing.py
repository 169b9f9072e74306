"""Builds what `gapcoref errors` prints: the whole key's analysis, and the examples that pass the filters."""

from collections.abc import Collection, Iterable
from typing import Any

from gapcoref.data_prep.formats.jsonlines import json_text
from gapcoref.data_prep.utilities.errors import InputError
from gapcoref.data_prep.utilities.messages import listed
from gapcoref.eval.errors.analysis import ErrorAnalysis
from gapcoref.eval.errors.clusters import ClusterErrors, find_cluster_errors
from gapcoref.eval.errors.gap import GapErrors, find_gap_errors
from gapcoref.eval.evaluation import Evaluation
from gapcoref.eval.metrics.gap_scores import GENDERS


def _chosen(wanted: Collection[str], known: Iterable[str], what: str) -> set[str]:
    names = list(known)
    if unknown := [name for name in wanted if name not in names]:
        raise InputError(f"there is no {what} {unknown[0]!r} here; choose from {listed(names)}")
    return set(wanted or names)


def errors_output(
    evaluation: Evaluation,
    *,
    classes: Collection[str],
    genders: Collection[str],
    ids: Collection[str],
    limit: int | None,
    as_json: bool,
) -> str:
    """Lists the errors that pass the filters. A right answer is shown only if its class or ID is named."""
    if genders and not evaluation.is_gap:
        raise InputError("--gender is for GAP rows, but the key holds documents with clusters")
    spelled = [name.lower().replace("-", "_").replace(" ", "_") for name in classes]
    kinds = _chosen(spelled, GapErrors.labels if evaluation.is_gap else ClusterErrors.labels, "class")
    wanted = _chosen([gender.lower() for gender in genders], GENDERS, "gender")
    analysis: ErrorAnalysis[Any]
    if evaluation.is_gap:
        sources = _chosen(ids, (pair.example.id for pair in evaluation.gap_pairs), "ID")
        analysis = find_gap_errors(evaluation.gap_pairs)
    else:
        sources = _chosen(ids, (pair.document.key for pair in evaluation.document_pairs), "document")
        analysis = find_cluster_errors(evaluation.document_pairs, drop_singletons=evaluation.drop_singletons)
    examples = [
        each
        for each in (analysis.outcomes if classes or ids else analysis.errors)
        if each.kind in kinds and each.id in sources and (not genders or each.facets["gender"] in wanted)
    ]
    if as_json:
        return json_text(analysis.to_json(examples, limit=limit))
    return analysis.text(examples, limit=limit, summary=not (classes or genders or ids))
