"""Lays out scores as tables, for the terminal and for the report."""

from collections.abc import Sequence
from dataclasses import dataclass

from gapcoref.data_prep.utilities.messages import between, number, one_line
from gapcoref.eval.metrics.cluster_scores import METRICS, ClusterScores
from gapcoref.eval.metrics.counts import Interval, Score
from gapcoref.eval.metrics.gap_scores import GENDERS, GapScores


@dataclass(frozen=True)
class Table:
    """The first column names the rows; the others hold figures."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    def __str__(self) -> str:
        lines = [[one_line(cell) for cell in row] for row in (self.header, *self.rows)]
        first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
        return "\n".join(
            "  ".join([name.ljust(first), *map(str.rjust, figures, widths)]).rstrip()
            for name, *figures in lines
        )


@dataclass(frozen=True)
class Estimate:
    """A figure with its 95% interval. Either is None where it is undefined."""

    label: str
    value: float | None
    interval: Interval | None
    form: str = ".2f"
    null: float | None = None
    """The value that no bias or no difference would give. A plain score has none."""
    note: str = ""
    style: int = 0
    """Which of a plot's markers it gets."""

    @property
    def figures(self) -> list[str]:
        return [number(self.value, self.form), between(self.interval, self.form)]

    @property
    def differs(self) -> bool | None:
        """Whether the interval leaves out `null`; None if either is lacking."""
        if self.interval is None or self.null is None:
            return None
        return not self.interval.low <= self.null <= self.interval.high


def _figures(score: Score) -> list[str]:
    return [number(score.recall), number(score.precision), number(score.f1)]


def _table(header: list[str], rows: dict[str, list[str]], scores: ClusterScores | GapScores) -> Table:
    if not scores.intervals:
        return Table(header, list(rows.values()))
    for name, row in rows.items():
        form = ".3f" if name == "bias" else ".2f"
        row.append(between(scores.intervals[name], form) if name in scores.intervals else "")
    return Table([*header, "95% interval"], list(rows.values()))


def cluster_table(scores: ClusterScores) -> Table:
    rows = {metric: [label, *_figures(getattr(scores, metric))] for metric, label in METRICS.items()}
    rows["conll_f1"] = ["CoNLL average", "", "", number(scores.conll_f1)]
    return _table(["Metric", "Recall", "Precision", "F1"], rows, scores)


def gap_table(scores: GapScores, *, f1_only: bool = False) -> Table:
    rows = {
        name: [name.capitalize(), f"{scores.rows[name]:,}", *_figures(getattr(scores, name))]
        for name in ("overall", *GENDERS)
        if scores.rows[name]
    }
    if not f1_only:
        rows["bias"] = ["Bias (F/M)", "", "", "", number(scores.bias, ".3f")]
    if not f1_only and scores.log_loss is not None:
        rows["log_loss"] = ["Log loss", "", "", "", number(scores.log_loss, ".4f")]
    return _table(["Pronouns", "Rows", "Recall", "Precision", "F1"], rows, scores)


def f1_figures(scores: ClusterScores | GapScores) -> dict[str, str]:
    """Returns a system's figures by their labels, for a table that gives it only one row."""
    if isinstance(scores, ClusterScores):
        by_metric = {label: number(getattr(scores, metric).f1) for metric, label in METRICS.items()}
        return by_metric | {"CoNLL": number(scores.conll_f1)}
    groups = {name.capitalize(): number(getattr(scores, name).f1) for name, n in scores.rows.items() if n}
    return groups | {"Bias": number(scores.bias, ".3f"), "Log loss": number(scores.log_loss, ".4f")}


def _document_table(scores: ClusterScores) -> Table:
    rows = [[name, *f1_figures(own).values()] for name, own in scores.documents.items()]
    return Table(["F1 by document", *f1_figures(scores)], rows)


def _group_table(scores: GapScores) -> Table:
    rows = [
        [value or "(empty)", f"{own.rows['overall']:,}", *_figures(own.overall), number(own.bias, ".3f")]
        for value, own in scores.groups.items()
    ]
    return Table(["Group", "Rows", "Recall", "Precision", "F1", "Bias"], rows)


def scores_text(scores: ClusterScores | GapScores) -> str:
    if isinstance(scores, ClusterScores):
        tables = [_document_table(scores), cluster_table(scores)]
    else:
        tables = [_group_table(scores), gap_table(scores)]
    return "\n\n".join(str(table) for table in tables if table.rows)
