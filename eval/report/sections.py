"""The templates are given these kinds of tab, and their parts."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from gapcoref.data_prep.utilities.messages import between
from gapcoref.eval.errors.analysis import ErrorAnalysis
from gapcoref.eval.metrics.counts import Interval
from gapcoref.eval.report.plots import IntervalPlot, Plot, ReliabilityDiagram
from gapcoref.eval.stage_results import StageResult
from gapcoref.eval.tables import Table


class Headline(NamedTuple):
    label: str
    value: str
    note: str = ""


@dataclass(frozen=True)
class Section:
    """This tab shows one system's scores and errors on one key."""

    title: str
    headlines: Sequence[Headline]
    scores: Table
    analysis: ErrorAnalysis[Any]
    calibration: ReliabilityDiagram | None
    data: dict[str, Any]
    """The page's scripts read `examples`, `order`, `classes`, `menu`, `facets` and any `documents`."""
    is_explained: bool
    template = "evaluation.html"
    holds_texts = True


class Finding(NamedTuple):
    title: str
    note: str
    plots: Sequence[IntervalPlot]
    table: Table | None = None
    conclusions: Sequence[str] = ()


@dataclass(frozen=True)
class Overview:
    """This tab shows figures with their intervals, and the examples behind them."""

    title: str
    findings: Sequence[Finding]
    examples_title: str
    data: dict[str, Any]
    note: str
    """This stands above the findings."""
    template = "overview.html"

    @property
    def holds_texts(self) -> bool:
        return bool(self.data["examples"] or self.data.get("documents"))


@dataclass(frozen=True)
class TrainingTab:
    stages: Mapping[str, Sequence[Plot]]
    results: Mapping[str, StageResult]
    title = "Training"
    holds_texts = False
    template = "training.html"


def menus_of(analysis: ErrorAnalysis[Any]) -> dict[str, Any]:
    """Returns the part of a section's data that fills the menus above its examples."""
    facets = {facet: [label, list(analysis.groups(facet))] for facet, label in analysis.facets.items()}
    return {"menu": ("Class", "All errors"), "facets": facets}


def interval_note(interval: Interval | None, form: str = ".1f") -> str:
    return f"95% interval {between(interval, form)}" if interval else ""


def rounded(value: float) -> float:
    """Rounds a value to three decimals, and makes one that JSON cannot hold 0."""
    return round(float(value), 3) if math.isfinite(value) else 0.0
