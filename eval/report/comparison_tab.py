"""Builds the tab that compares systems: their scores, their differences, and what each alone gets right."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from gapcoref.eval.comparison import METRIC_LABELS, Comparison, RightLink, systems_table
from gapcoref.eval.errors.gap import GapOutcome
from gapcoref.eval.evaluation import Evaluation
from gapcoref.eval.report.cluster_tab import example_of, text_of
from gapcoref.eval.report.gap_tab import BIAS_LABEL, vote_of
from gapcoref.eval.report.plots import intervals_plot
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
    scores, differences = [], []
    for metric, estimates in comparison.estimates.items():
        label = METRIC_LABELS[metric]
        found = [own for own in comparison.differences if own.metric == metric]
        pairs = [own.estimate(f"{own.system} minus {own.baseline}") for own in found]
        differences.append(intervals_plot(f"Difference in {label}", pairs))
        if metric == "bias":
            label, estimates = BIAS_LABEL, [replace(own, form=".3f", null=1) for own in estimates]
        scores.append(intervals_plot(label, estimates))
    findings = [
        Finding("Differences", _DIFFERENCES_NOTE, differences),
        Finding("Scores", _SCORES_NOTE, scores, systems_table(comparison)),
    ]
    title, note = "What one system alone gets right", "Lines are 95% bootstrap intervals."
    return Overview(TITLE, findings, title, _data(comparison, systems), note)


def _data(comparison: Comparison, systems: Mapping[str, Evaluation]) -> dict[str, Any]:
    first = next(iter(systems.values()))
    documents = [] if first.is_gap else [pair.document for pair in first.document_pairs]
    index_of = {document.key: index for index, document in enumerate(documents)}
    gap_systems = systems.values() if first.is_gap else ()
    pairs = {system.title: {pair.example.id: pair for pair in system.gap_pairs} for system in gap_systems}

    def example(kind: str, found: RightLink | GapOutcome) -> dict[str, Any]:
        if isinstance(found, RightLink):
            return example_of(kind, found.mention, found.antecedent, found.mentions.document.key, index_of)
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
