"""Whether a training stage helped: the dev scores of the model before and after it, and what was kept."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, replace

from gapcoref.data_prep.utilities.messages import between, number, one_line
from gapcoref.eval.evaluation import HistoryPoint
from gapcoref.eval.metrics.counts import Interval
from gapcoref.eval.tables import Table


@dataclass(frozen=True)
class DevScore:
    """The F1 on one dev set of the starting model, if there is one, and of the trained model as saved."""

    label: str
    curve: tuple[str, str]
    """The `stage` and the key in `values` under which the history follows this score."""
    before: float | None
    after: float
    interval: Interval | None
    """Of the change."""


@dataclass(frozen=True)
class StageResult:
    scores: tuple[DevScore, ...]
    kept_start: bool
    notes: tuple[str, ...]

    def table(self) -> Table:
        rows = [
            [
                score.label,
                number(score.before),
                number(score.after),
                number(None if score.before is None else score.after - score.before, "+.2f"),
                between(score.interval, "+.2f"),
            ]
            for score in self.scores
        ]
        return Table(["Dev F1", "Before", "After", "Change", "95% interval"], rows)

    def __str__(self) -> str:
        notes = (textwrap.fill(one_line(note), 110, break_on_hyphens=False) for note in self.notes)
        return "\n".join([*([str(self.table())] if self.scores else []), *notes])

    def curves(self, history: Sequence[HistoryPoint]) -> list[HistoryPoint]:
        """The history with the starting model at step 0, and the saved model at its best step."""
        points = []
        for stage in dict.fromkeys(point.stage for point in history):
            scores = {score.curve[1]: score for score in self.scores if score.curve[0] == stage}
            if before := {name: own.before for name, own in scores.items() if own.before is not None}:
                points.append(HistoryPoint(stage, 0, before, kept=self.kept_start))
            for point in (point for point in history if point.stage == stage):
                after = {name: own.after for name, own in scores.items() if point.kept}
                points.append(
                    replace(point, values={**point.values, **after}, kept=point.kept and not self.kept_start)
                )
        return points
