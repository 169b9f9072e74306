"""Computes the coordinates of the plots that the templates draw."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from gapcoref.eval.evaluation import HistoryPoint
from gapcoref.eval.metrics.counts import Interval, wilson_interval
from gapcoref.eval.tables import Estimate

_BINS = 10


class Point(NamedTuple):
    x: float
    y: float
    note: str
    kept: bool = False


class Line(NamedTuple):
    """Lines differ in marker and dash as well as in colour."""

    name: str
    points: Sequence[Point]
    style: int = 0
    dashed: bool = False


class Axis(NamedTuple):
    label: str
    ticks: Sequence[float]

    def share(self, value: float) -> float:
        """Returns how far along the axis a value lies, from 0 to 1."""
        return (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])


@dataclass(frozen=True)
class Plot:
    title: str
    x: Axis
    y: Axis
    lines: Sequence[Line]


class Bin(NamedTuple):
    """A bin holds choices of about the same confidence. All its fields but `size` are percentages."""

    centre: float
    size: int
    claimed: float
    achieved: float
    interval: Interval


@dataclass(frozen=True)
class ReliabilityDiagram:
    noun: str
    bins: Sequence[Bin]
    x = Axis("Confidence (%)", range(0, 101, 20))
    y = Axis("Right (%)", range(0, 101, 20))

    @property
    def size(self) -> int:
        return sum(each.size for each in self.bins)

    @property
    def error(self) -> float:
        """Returns the expected calibration error, in points."""
        return sum(abs(each.claimed - each.achieved) * each.size for each in self.bins) / self.size


class IntervalPlot(NamedTuple):
    """The estimates share an axis, which is marked at `null`: the value of no bias, or of no difference."""

    x: Axis
    estimates: Sequence[Estimate]
    null: float | None


def _axis(label: str, values: Sequence[float], *, least_step: float = 1e-6) -> Axis:
    """Returns an axis with about five round ticks that cover the values."""
    low, high = min(values), max(values)
    rough = max((high - low or abs(high) or 1) / 5, least_step)
    unit = 10 ** math.floor(math.log10(rough))
    step = next(unit * multiple for multiple in (1, 2, 5, 10) if unit * multiple >= rough)
    first = math.floor(low / step)
    return Axis(label, [round(n * step, 9) for n in range(first, max(math.ceil(high / step), first + 1) + 1)])


def intervals_plot(label: str, estimates: Sequence[Estimate]) -> IntervalPlot:
    values = (value for own in estimates for value in (own.null, own.value, *(own.interval or ())))
    axis = _axis(label, [value for value in values if value is not None] or [0])
    return IntervalPlot(axis, estimates, estimates[0].null)


def calibration_plot(outcomes: Sequence[tuple[float, bool]], noun: str) -> ReliabilityDiagram | None:
    """Bins choices for a reliability diagram. Each outcome is a probability and whether it was right."""
    members = defaultdict(list)
    for confidence, right in outcomes:
        members[min(int(confidence * _BINS), _BINS - 1)].append((confidence, right))
    bins = []
    for index, own in sorted(members.items()):
        claimed, achieved = map(fmean, zip(*own, strict=True))
        interval = wilson_interval(achieved, len(own))
        bins.append(Bin(100 * (index + 0.5) / _BINS, len(own), 100 * claimed, 100 * achieved, interval))
    return ReliabilityDiagram(noun, bins) if bins else None


def _curves(title: str, series: dict[str, list[Point]]) -> Plot:
    """Plots curves. A corpus's train and dev curves share a style, and the train curve is dashed."""
    corpora = list(dict.fromkeys(name.rpartition("/")[2] for name in series))
    lines = [
        Line(name, points, corpora.index(name.rpartition("/")[2]), name.startswith(("train/", "loss")))
        for name, points in series.items()
    ]
    steps, values, *_ = zip(*(point for line in lines for point in line.points), strict=True)
    return Plot(title, _axis("Step", steps, least_step=1), _axis(title, values), lines)


def training_plots(history: Sequence[HistoryPoint]) -> dict[str, list[Plot]]:
    """Returns a plot of the loss and a plot of F1 for each training stage."""
    stages: dict[str, dict[str, dict[str, list[Point]]]] = defaultdict(lambda: {"Loss": {}, "F1": {}})
    for point in sorted(history, key=lambda point: point.step):
        for name, value in point.values.items():
            if math.isfinite(value):
                series = stages[point.stage]["Loss" if "loss" in name else "F1"].setdefault(name, [])
                kept = point.kept and name.startswith("dev/")
                note = f"{name} at step {point.step:,}: {value:.4g}" + ", kept" * kept
                series.append(Point(point.step, float(value), note, kept))
    return {
        stage: [_curves(title, series) for title, series in stages[stage].items() if series]
        for stage in dict.fromkeys(point.stage for point in history)
        if stage in stages
    }
