"""Builds the tab that compares systems: their scores, their differences, and what each alone gets right."""

from collections.abc import Mapping
from typing import Any

from gapcoref.data_prep.utilities.messages import number
from gapcoref.eval.comparison import METRIC_LABELS, Comparison, Difference, RightLink, systems_table
from gapcoref.eval.errors.gap import GapOutcome
from gapcoref.eval.evaluation import Evaluation
from gapcoref.eval.report.cluster_tab import example_of, text_of
from gapcoref.eval.report.gap_tab import vote_of
from gapcoref.eval.report.plots import Estimate, IntervalPlot, intervals_plot
from gapcoref.eval.report.sections import Finding, Overview

TITLE = "Comparison"
_SCORES_NOTE = (
    "Each interval is for one system alone. Two may overlap though the systems really differ, "
    "so judge by the differences."
)
_DIFFERENCES_NOTE = (
    "From a paired bootstrap, with the same resamples for every system. The p-values are two-sided, "
    "and not corrected for the number of pairs."
)


def comparison_overview(comparison: Comparison, systems: Mapping[str, Evaluation]) -> Overview:
    """Builds the comparison's tab. The systems are keyed by the names of their own tabs."""
    metrics = list(dict.fromkeys(difference.metric for difference in comparison.differences))
    scores = [_scores_plot(comparison, metric) for metric in metrics]
    differences = [
        intervals_plot(
            f"Difference in {METRIC_LABELS[metric]}",
            [_difference(each) for each in comparison.differences if each.metric == metric],
            null=0,
        )
        for metric in metrics
    ]
    findings = [
        Finding("Differences", _DIFFERENCES_NOTE, differences),
        Finding("Scores", _SCORES_NOTE, scores, systems_table(comparison)),
    ]
    title, note = "What one system alone gets right", "Lines are 95% bootstrap intervals."
    return Overview(TITLE, findings, title, _data(comparison, systems), note)


def _difference(found: Difference) -> Estimate:
    label, p = f"{found.system} minus {found.baseline}", f"p = {number(found.p_value, '.3f')}"
    return Estimate(label, found.difference, found.interval, found.form, p if found.p_value else "")


def _scores_plot(comparison: Comparison, metric: str) -> IntervalPlot:
    form = ".3f" if metric == "bias" else ".2f"
    estimates = [Estimate(name, *own[metric], form) for name, own in comparison.estimates.items()]
    if metric == "bias":
        return intervals_plot("Bias: feminine F1 over masculine F1; 1 is parity", estimates, null=1)
    return intervals_plot(METRIC_LABELS[metric], estimates)


def _data(comparison: Comparison, systems: Mapping[str, Evaluation]) -> dict[str, Any]:
    first = next(iter(systems.values()))
    documents = [] if first.is_gap else [pair.document for pair in first.document_pairs]
    index_of = {document.key: index for index, document in enumerate(documents)}
    pairs = {
        system.title: {pair.example.id: pair for pair in system.gap_pairs}
        for system in systems.values()
        if system.is_gap
    }

    def example(kind: str, found: RightLink | GapOutcome) -> dict[str, Any]:
        if isinstance(found, RightLink):
            return example_of(kind, found.mention, found.antecedent, found.mentions.document, index_of)
        id = found.pair.example.id
        votes = [vote_of(name, own[id]) for name, own in pairs.items()]
        row = found.to_json() | {"answer": None, "probabilities": None, "systems": votes}
        return {"id": id, "kind": kind, "rows": [row]}

    return {
        "menu": ("System", "All"),
        "order": "by system",
        "classes": {
            tab: {"label": f"Only {system.title}", "mention": "mention", "related": "linked to"}
            for tab, system in systems.items()
        },
        "facets": {},
        "systems": [(system.title, tab) for tab, system in systems.items()],
        "documents": [*map(text_of, documents)] or None,
        "examples": [
            example(tab, found)
            for tab, system in systems.items()
            for found in comparison.alone_right[system.title]
        ],
    }
