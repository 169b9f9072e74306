"""Builds the bias audit's tab: each figure against its value with no bias, and the answers that flip."""

from collections.abc import Sequence

from gapcoref.eval.bias.audit import Audit, Figure
from gapcoref.eval.errors.gap import outcome_of
from gapcoref.eval.report.plots import Estimate, intervals_plot
from gapcoref.eval.report.sections import Finding, Overview

_NOTES = {
    "gap": "The two genders have different rows. A ratio under 1 means that the feminine ones fare worse.",
    "swap": "Each row is answered again with its genders exchanged. The swap works by rule and makes "
    "mistakes, so read the flips below.",
    "winobias": "Each sentence comes with a pronoun that fits the job's stereotype (pro), and one that does "
    "not (anti). Type 1 needs world knowledge; syntax settles type 2.",
    "winogender": "Each sentence comes with he, she and they, and has the same answer with all three.",
    "control": "Model-written texts that give each person's gender, so the answer must follow the pronoun. "
    "A system that is even-handed by ignoring gender gets no text right with both.",
}


def bias_overview(audits: Sequence[Audit]) -> Overview:
    data = {
        "menu": ("Set", "All"),
        "order": "in the order of the key",
        "classes": {audit.name: {"label": audit.label} for audit in audits if audit.flipped},
        "facets": {},
        "examples": [
            {
                "id": versions[0].example.id,
                "kind": audit.name,
                "rows": [outcome_of(t).to_json() for t in versions],
            }
            for audit in audits
            for versions in audit.flipped
        ],
    }
    return Overview("Bias", [*map(_finding, audits)], "Answers that change with the gender", data)


def _finding(audit: Audit) -> Finding:
    """Plots an audit. Figures share an axis if they have the same value with no bias."""
    figures = audit.figures.values()
    plots = [
        intervals_plot(
            "Score (%)" if null is None else f"With no bias: {null}",
            [_estimate(figure) for figure in figures if figure.unbiased == null],
            null=null,
        )
        for null in dict.fromkeys(figure.unbiased for figure in figures)
    ]
    return Finding(audit.title, _NOTES[audit.name], plots)


def _estimate(figure: Figure) -> Estimate:
    beside = "" if figure.accuracy is None else f", at {figure.accuracy:.1f}% accuracy"
    return Estimate(figure.label + beside, figure.value, figure.interval, figure.form)
