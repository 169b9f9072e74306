"""Builds the bias audit's tab: each figure against its value with no bias, and the answers that flip."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from gapcoref.eval.bias.findings import ALONE, Audit, notes_on
from gapcoref.eval.errors.gap import outcome_of
from gapcoref.eval.report.plots import intervals_plot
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
    classes, examples = {}, []
    for audit in audits:
        for system, own in audit.systems.items():
            suffix = "-alone" if system == ALONE else ""
            if own.pairs:
                classes[audit.name + suffix] = {"label": _of_system(audit.label, system)}
            examples += [
                {
                    "id": pair[0].example.id + suffix,
                    "kind": audit.name + suffix,
                    "rows": [outcome_of(version).to_json() for version in pair],
                }
                for pair in own.pairs
            ]
    data = {"menu": ("Set", "All"), "order": "in the order of the key", "classes": classes, "facets": {}}
    return Overview(
        "Bias",
        [*map(_finding, audits)],
        "Pairs whose answer flips with the gender, and control pairs that fail",
        data | {"examples": examples},
        " ".join([*notes_on(audits), "Lines are 95% intervals."]),
    )


def _of_system(label: str, system: str) -> str:
    return f"{label}: {system.lower()}" if system else label


def _finding(audit: Audit) -> Finding:
    """Plots an audit. Figures share an axis if they have the same value with no bias."""
    by_null = defaultdict(list)
    for key in audit.figures:
        for system, own in audit.systems.items():
            figure = own.figures[key]
            if key in own.by_construction:
                figure = replace(figure, interval=None, note="by construction")
            label = _of_system(figure.label, system)
            by_null[figure.null].append(replace(figure, label=label, style=int(system == ALONE)))
    plots = [
        intervals_plot("Score (%)" if null is None else f"With no bias: {null}", figures)
        for null, figures in by_null.items()
    ]
    return Finding(audit.title, _NOTES[audit.name], plots, conclusions=audit.conclusions())
