"""What one tab of the report shows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from gapcoref.eval.report.plots import Plot
from gapcoref.eval.tables import Table


class Headline(NamedTuple):
    label: str
    value: str
    note: str = ""


class Bar(NamedTuple):
    """An error class."""

    kind: str
    label: str
    meaning: str
    errors: int
    gain: float | None = None


@dataclass(frozen=True)
class Section:
    title: str
    is_gap: bool
    headlines: Sequence[Headline]
    scores: Table
    bars: Sequence[Bar]
    breakdowns: Sequence[Table]
    calibration: Plot | None
    data: dict[str, Any]
    """For the page's script: `classes`, `facets` and `examples`, and for clusters `documents`."""


def interval_note(ends: Sequence[float] | None, form: str = ".1f") -> str:
    return f"95% interval {ends[0]:{form}} to {ends[1]:{form}}" if ends else ""
