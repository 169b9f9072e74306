"""Formats scores as the CoNLL-2012 reference scorer, version 8.01, prints them."""

from collections.abc import Iterator, Mapping

import numpy as np

from gapcoref.eval.metrics.clusters import ROW, metric_rates
from gapcoref.eval.metrics.counts import Array, rates

REFERENCE_METRICS = ("muc", "bcub", "ceafm", "ceafe", "blanc")
_RULE = "-" * 74


def _percent(rate: float) -> str:
    """Formats a rate cut, not rounded, from the same floating-point product as in Perl."""
    return f"{int(rate * 10000) / 100:.15g}%"


def _figures(counts: Array, f1: float | None = None) -> str:
    recall, precision, harmonic = rates(counts).tolist()
    found, wanted, right, given = (f"{value:.15g}" for value in counts.tolist())
    return (
        f"Recall: ({found} / {wanted}) {_percent(recall)}\t"
        f"Precision: ({right} / {given}) {_percent(precision)}\t"
        f"F1: {_percent(harmonic if f1 is None else f1)}\n{_RULE}"
    )


def _document(name: str, counts: Array, metric: str) -> Iterator[str]:
    found, in_key, _, in_response = (int(value) for value in counts[ROW["mentions"]])
    yield f"{name}:"
    yield f"Total key mentions: {in_key}"
    yield f"Total response mentions: {in_response}"
    yield f"Strictly correct identified mentions: {found}"
    yield "Partially correct identified mentions: 0"
    yield f"No identified: {in_key - found}"
    yield f"Invented: {in_response - found}"
    if metric != "blanc":
        yield _figures(counts[ROW[metric]])


def _totals(counts: Array, metric: str) -> Iterator[str]:
    yield "\n====== TOTALS ======="
    yield f"Identification of Mentions: {_figures(counts[ROW['mentions']])}"
    if metric != "blanc":
        yield f"Coreference: {_figures(counts[ROW[metric]])}"
        return
    recall, precision, f1 = metric_rates(counts, "blanc").tolist()
    yield "\nCoreference:"
    yield f"Coreference links: {_figures(counts[ROW['links']])}"
    yield f"Non-coreference links: {_figures(counts[ROW['non_links']])}"
    yield f"BLANC: {_figures(np.array([recall, 1, precision, 1]), f1)}"


def reference_text(metric: str, documents: Mapping[str, Array], *, totals_only: bool) -> str:
    """Formats the scores for one metric or "all", from each document's counts under its header."""
    lines = ["version: 8.01"]
    for each in REFERENCE_METRICS if metric == "all" else (metric,):
        if metric == "all":
            lines.append(f"\nMETRIC {each}:")
        if not totals_only:
            lines += [line for name, counts in documents.items() for line in _document(name, counts, each)]
        lines += _totals(np.sum(list(documents.values()), axis=0), each)
    return "\n".join(lines)
