"""What `gapcoref errors` prints: the analysis of the whole key, and the examples that pass the filters."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from gapcoref.data_prep.errors import InputError
from gapcoref.data_prep.formats.jsonlines import json_text
from gapcoref.data_prep.wording import listed
from gapcoref.eval.errors import clusters as cluster_errors
from gapcoref.eval.errors import gap as gap_errors
from gapcoref.eval.errors.text import cluster_errors_text, first_of_each_class, gap_errors_text
from gapcoref.eval.evaluation import Evaluation
from gapcoref.eval.metrics.gap_scores import GENDERS


@dataclass(frozen=True)
class Filters:
    """An empty collection lets everything pass."""

    classes: Collection[str] = ()
    genders: Collection[str] = ()
    ids: Collection[str] = ()

    @property
    def are_set(self) -> bool:
        return bool(self.classes or self.genders or self.ids)


def _chosen(wanted: Collection[str], known: Iterable[str], what: str) -> set[str]:
    names = list(known)
    if unknown := [name for name in wanted if name not in names]:
        raise InputError(f"there is no {what} {unknown[0]!r} here; choose from {listed(names)}")
    return set(wanted or names)


def _chosen_classes(filters: Filters, known: Iterable[str]) -> set[str]:
    spelled = [name.lower().replace("-", "_").replace(" ", "_") for name in filters.classes]
    return _chosen(spelled, known, "class")


def errors_output(evaluation: Evaluation, filters: Filters, *, limit: int | None, as_json: bool) -> str:
    output = _gap_output if evaluation.is_gap else _cluster_output
    return output(evaluation, filters, limit, as_json)


def _cluster_output(evaluation: Evaluation, filters: Filters, limit: int | None, as_json: bool) -> str:
    if filters.genders:
        raise InputError("--gender is for GAP rows, but the key holds documents with clusters")
    pairs = evaluation.document_pairs
    classes = _chosen_classes(filters, cluster_errors.CLASSES)
    names = _chosen(filters.ids, (pair.document.key for pair in pairs), "document")
    analysis = cluster_errors.find_cluster_errors(pairs, drop_singletons=evaluation.drop_singletons)
    examples = [
        error for error in analysis.errors if error.kind in classes and error.mentions.document.key in names
    ]
    if as_json:
        return json_text(analysis.to_json(first_of_each_class(examples, limit)))
    return cluster_errors_text(analysis, examples, limit=limit, tables=not filters.are_set)


def _gap_output(evaluation: Evaluation, filters: Filters, limit: int | None, as_json: bool) -> str:
    pairs = evaluation.gap_pairs
    classes = _chosen_classes(filters, [*gap_errors.CLASSES, gap_errors.CORRECT])
    if not filters.classes and not filters.ids:
        classes.remove(gap_errors.CORRECT)
    genders = _chosen([gender.lower() for gender in filters.genders], GENDERS, "gender")
    ids = _chosen(filters.ids, (pair.example.id for pair in pairs), "ID")
    analysis = gap_errors.find_gap_errors(pairs)
    examples = [
        outcome
        for outcome in analysis.outcomes
        if outcome.kind in classes
        and outcome.pair.example.gender in genders
        and outcome.pair.example.id in ids
    ]
    if as_json:
        return json_text(analysis.to_json(first_of_each_class(examples, limit)))
    return gap_errors_text(analysis, examples, limit=limit, tables=not filters.are_set)
