"""Computes GAP's F1 over the A and B decisions by gender, the bias ratio, and Kaggle's log loss."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gapcoref.data_prep.core.gap import GapAnswer, GapExample
from gapcoref.data_prep.utilities.errors import InputError
from gapcoref.eval.metrics.counts import (
    Array,
    Counts,
    Interval,
    Score,
    defined,
    interval,
    rates,
    ratio,
    resampled_totals,
    wilson_interval,
)
from gapcoref.eval.metrics.gap_pairs import GapPair, pair_answers

GENDERS = ("masculine", "feminine", "other")
_CLIP = 1e-15


@dataclass(frozen=True)
class GapScores:
    """Recall, precision and F1 are in percent."""

    overall: Score
    masculine: Score
    feminine: Score
    other: Score | None
    """This scores pronouns such as "they" and "ze", and is None if the key has none."""
    bias: float | None
    """Bias is feminine F1 over masculine F1. It is None if the key lacks a gender, or masculine F1 is 0."""
    log_loss: float | None
    """The log loss is None unless every row has probabilities."""
    rows: Mapping[str, int] = field(repr=False)
    """The rows are counted overall and for each gender."""
    intervals: Mapping[str, Interval | None] = field(default_factory=dict, repr=False)
    """On request, the overall, masculine and feminine F1 and the bias have confidence intervals."""
    groups: Mapping[str, "GapScores"] = field(default_factory=dict, repr=False)
    """On request, the rows with each value of a column have scores of their own."""

    def to_json(self) -> dict[str, Any]:
        scores = {name: getattr(self, name) for name in ("overall", *GENDERS)}
        result = {name: score.to_json() for name, score in scores.items() if score}
        result |= {"bias": self.bias, "log_loss": self.log_loss, "rows": dict(self.rows)}
        if self.intervals:
            result["intervals"] = {name: ends and list(ends) for name, ends in self.intervals.items()}
        if self.groups:
            result["groups"] = {value: scores.to_json() for value, scores in self.groups.items()}
        return result


def _decisions(pair: GapPair) -> Counts:
    if pair.answer is None:
        return 0, 2, 0, 0
    found = sum(gold and said for gold, said in zip(pair.gold, pair.answer.labels, strict=True))
    return found, sum(pair.gold), found, sum(pair.answer.labels)


def count_pairs(pairs: Sequence[GapPair]) -> Array:
    """Returns [row, gender, 5] counts: those of recall and precision, and then 1 for the row itself."""
    counts = np.zeros((len(pairs), len(GENDERS), 5))
    for row, pair in enumerate(pairs):
        counts[row, GENDERS.index(pair.example.gender)] = (*_decisions(pair), 1)
    return counts


def statistics(counts: Array) -> dict[str, Array]:
    """Turns [..., gender, 5] counts into the figures that get intervals, with NaN where undefined."""
    by_gender = np.where(counts[..., 4] > 0, 100 * rates(counts)[..., 2], np.nan)
    masculine, feminine = by_gender[..., 0], by_gender[..., 1]
    return {
        "overall": 100 * rates(counts.sum(axis=-2))[..., 2],
        "masculine": masculine,
        "feminine": feminine,
        "bias": ratio(feminine, masculine, undefined=np.nan),
    }


def _log_loss(pairs: Sequence[GapPair]) -> float | None:
    chances = [chance for pair in pairs if (chance := pair.probability_of(pair.gold)) is not None]
    if len(chances) < len(pairs):
        return None
    return -math.fsum(math.log(min(max(chance, _CLIP), 1 - _CLIP)) for chance in chances) / len(chances)


def group_of(example: GapExample, column: str) -> str:
    cells = {"id": example.id, "pronoun": example.text_of(example.pronoun), "gender": example.gender}
    cells |= {header.strip().lower(): value for header, value in example.columns.items()}
    if column.lower() not in cells:
        known = ", ".join(example.columns or cells)
        raise InputError(f"the key has no column {column!r} to group by; it has {known}")
    value = cells[column.lower()].strip()
    return value.lower() if column.lower() == "pronoun" else value


def _intervals(counts: Array, rows: Mapping[str, int]) -> dict[str, Interval | None]:
    """Returns bootstrap intervals. Resampling cannot move an F1 of 0 or 100, which gets Wilson's instead."""
    found = {name: interval(values) for name, values in statistics(resampled_totals(counts)).items()}
    stuck = {name: ends.low for name in rows if (ends := found.get(name)) and ends in ((0, 0), (100, 100))}
    found |= {name: wilson_interval(f1 / 100, rows[name]) for name, f1 in stuck.items()}
    his, hers = found["masculine"], found["feminine"]
    if stuck and his and hers:
        found["bias"] = Interval(hers.low / his.high, hers.high / his.low) if his.low else None
    return found


def score_gap_pairs(
    pairs: Sequence[GapPair], *, group_by: str | None = None, intervals: bool = False
) -> GapScores:
    counts = count_pairs(pairs)
    totals = counts.sum(axis=0)
    masculine, feminine, other = map(Score.from_rates, rates(totals))
    rows = {"overall": len(pairs)} | dict(zip(GENDERS, map(int, totals[:, 4]), strict=True))
    groups = defaultdict(list)
    if group_by is not None:
        for pair in pairs:
            groups[group_of(pair.example, group_by)].append(pair)
    return GapScores(
        overall=Score.from_rates(rates(totals.sum(axis=0))),
        masculine=masculine,
        feminine=feminine,
        other=other if rows["other"] else None,
        bias=defined(statistics(totals)["bias"]),
        log_loss=_log_loss(pairs),
        rows=rows,
        intervals=_intervals(counts, rows) if intervals else {},
        groups={value: score_gap_pairs(groups[value]) for value in sorted(groups)},
    )


def score_answers(key: Sequence[GapExample], answers: Sequence[GapAnswer]) -> GapScores:
    return score_gap_pairs(pair_answers(key, answers))
