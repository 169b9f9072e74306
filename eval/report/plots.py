"""Line plots, as the coordinates that the template draws in SVG."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from gapcoref.data_prep.wording import counted
from gapcoref.eval.evaluation import HistoryPoint

_BINS = 10


class Point(NamedTuple):
    x: float
    y: float
    note: str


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
        """How far along the axis `value` lies, from 0 to 1."""
        return (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])


@dataclass(frozen=True)
class Plot:
    title: str
    x: Axis
    y: Axis
    lines: Sequence[Line]
    caption: str = ""
    diagonal: bool = False


def _axis(label: str, values: Sequence[float], *, least_step: float = 1e-6) -> Axis:
    """About five round ticks that cover the values."""
    low, high = min(values), max(values)
    rough = max((high - low or abs(high) or 1) / 5, least_step)
    unit = 10 ** math.floor(math.log10(rough))
    step = next(unit * multiple for multiple in (1, 2, 5, 10) if unit * multiple >= rough)
    first = math.floor(low / step)
    return Axis(label, [round(n * step, 9) for n in range(first, max(math.ceil(high / step), first + 1) + 1)])


def calibration_plot(outcomes: Sequence[tuple[float, bool]], noun: str) -> Plot | None:
    """`outcomes` holds the probability of each choice, and whether it was right."""
    if not outcomes:
        return None
    bins = defaultdict(list)
    for confidence, right in outcomes:
        bins[min(int(confidence * _BINS), _BINS - 1)].append((100 * float(confidence), 100 * right))
    points, error = [], 0.0
    for _, members in sorted(bins.items()):
        claimed, achieved = map(fmean, zip(*members, strict=True))
        points.append(
            Point(
                claimed,
                achieved,
                f"{counted(len(members), noun)}: {claimed:.0f}% sure, {achieved:.0f}% right",
            )
        )
        error += abs(claimed - achieved) * len(members) / len(outcomes)
    ticks = range(0, 101, 20)
    caption = (
        f"{counted(len(outcomes), noun)} in bins of ten points. Below the diagonal the system is too sure. "
        f"Expected calibration error: {error:.1f} points."
    )
    x, y = Axis("Confidence (%)", ticks), Axis("Right (%)", ticks)
    return Plot("Calibration", x, y, [Line("", points)], caption, diagonal=True)


def _curves(title: str, series: dict[str, list[Point]]) -> Plot:
    """The train and dev curves of one corpus share a style, and the train curve is dashed."""
    corpora = list(dict.fromkeys(name.rpartition("/")[2] for name in series))
    lines = [
        Line(name, points, corpora.index(name.rpartition("/")[2]), name.startswith("train/"))
        for name, points in series.items()
    ]
    steps, values, _ = zip(*(point for line in lines for point in line.points), strict=True)
    return Plot(title, _axis("Step", steps, least_step=1), _axis(title, values), lines)


def training_plots(history: Sequence[HistoryPoint]) -> dict[str, list[Plot]]:
    """For each stage, a plot of the loss and a plot of F1."""
    stages: dict[str, dict[str, dict[str, list[Point]]]] = defaultdict(lambda: {"Loss": {}, "F1": {}})
    for point in sorted(history, key=lambda point: point.step):
        for name, value in point.values.items():
            if math.isfinite(value):
                series = stages[point.stage]["Loss" if "loss" in name else "F1"].setdefault(name, [])
                series.append(Point(point.step, float(value), f"{name} at step {point.step:,}: {value:.4g}"))
    return {
        stage: [_curves(title, series) for title, series in stages[stage].items() if series]
        for stage in dict.fromkeys(point.stage for point in history)
        if stage in stages
    }
