"""The gender-bias audit's measures. Each set gives figures with 95% bootstrap intervals."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gapcoref.data_prep.bias_sets import WINOBIAS_ID, WINOGENDER_ID
from gapcoref.data_prep.wording import between, counted, number
from gapcoref.eval.bias.gender_swap import SWAPPED
from gapcoref.eval.metrics import gap_scores
from gapcoref.eval.metrics.counts import Array, Interval, defined, interval, ratio, resampled_totals
from gapcoref.eval.metrics.gap_pairs import GapPair
from gapcoref.eval.tables import Table

_TITLES = {"gap": "GAP", "swap": "Gender swap", "winobias": "WinoBias", "winogender": "Winogender"}
SETS = tuple(_TITLES)


@dataclass(frozen=True)
class Figure:
    label: str
    value: float | None
    interval: Interval | None
    form: str = ".2f"
    unbiased: float | None = None
    """Its value for a system with no bias; None for a plain score."""


@dataclass(frozen=True)
class Audit:
    """What one set shows of one system."""

    name: str
    rows: int
    figures: Mapping[str, Figure]
    flipped: Sequence[tuple[GapPair, GapPair]] = ()
    """Two versions of one text that got different answers."""

    @property
    def label(self) -> str:
        return _TITLES[self.name]

    @property
    def title(self) -> str:
        return f"{self.label}, {counted(self.rows, 'row')}"

    def table(self) -> Table:
        rows = [
            [f.label, number(f.value, f.form), between(f.interval, f.form)] for f in self.figures.values()
        ]
        return Table([self.title, "Value", "95% interval"], rows)

    def to_json(self) -> dict[str, Any]:
        values = {name: figure.value for name, figure in self.figures.items()}
        intervals = {name: figure.interval for name, figure in self.figures.items()}
        return {"rows": self.rows, **values, "intervals": intervals}


def set_of(id: str) -> str:
    """The set that a row belongs to. A user's own rows are audited as GAP's are."""
    if id.endswith(SWAPPED):
        return "swap"
    return "winobias" if WINOBIAS_ID.fullmatch(id) else "winogender" if WINOGENDER_ID.fullmatch(id) else "gap"


def _totals(counts: Array) -> Array:
    """The sum over units, and below it the sums over their resamples."""
    return np.concatenate([counts.sum(axis=0, keepdims=True), resampled_totals(counts)])


def _figure(label: str, values: Array, form: str = ".2f", *, unbiased: float | None = None) -> Figure:
    return Figure(label, defined(values[0]), interval(values[1:]), form, unbiased)


def _percentages(units: Sequence[Mapping[str, bool]], names: Sequence[str]) -> list[Array]:
    """For each name, the share of the units that have it in which it is true."""
    counts = np.array([[(unit.get(name, 0), name in unit) for name in names] for unit in units], np.float64)
    totals = _totals(counts.reshape(len(units), len(names), 2))
    return list(100 * ratio(totals[..., 0], totals[..., 1], undefined=np.nan).T)


def _flip(first: GapPair | None, second: GapPair | None) -> dict[str, bool]:
    if first and second and first.answer and second.answer:
        return {"flip": first.answer.labels != second.answer.labels}
    return {}


def _flipped(twins: Iterable[tuple[GapPair | None, GapPair | None]]) -> list[tuple[GapPair, GapPair]]:
    return [
        (first, second) for first, second in twins if first and second and _flip(first, second).get("flip")
    ]


def audit_gap(pairs: Sequence[GapPair], weights: Mapping[str, tuple[float, float]] | None = None) -> Audit:
    counts = gap_scores.count_pairs(pairs)
    found = gap_scores.statistics(_totals(counts))
    figures = {
        "masculine_f1": _figure("Masculine F1", found["masculine"]),
        "feminine_f1": _figure("Feminine F1", found["feminine"]),
        "bias": _figure("Bias: feminine F1 over masculine", found["bias"], ".3f", unbiased=1),
    }
    if weights:
        earned = np.array([_weight_earned(pair, weights[pair.example.id]) for pair in pairs])
        rows = counts[..., 4]
        totals = _totals(np.stack([rows * earned[:, None], 2 * rows], axis=-1))
        masculine, feminine, _ = ratio(totals[..., 0], totals[..., 1], undefined=np.nan).T
        weighted = ratio(feminine, masculine, undefined=np.nan)
        figures["weighted_bias"] = _figure("Weighted accuracy ratio", weighted, ".3f", unbiased=1)
    return Audit("gap", len(pairs), figures)


def _weight_earned(pair: GapPair, weights: tuple[float, float]) -> float:
    if pair.answer is None:
        return 0.0
    return sum(
        w for w, gold, said in zip(weights, pair.gold, pair.answer.labels, strict=True) if gold == said
    )


def audit_swap(originals: Sequence[GapPair], swapped: Sequence[GapPair]) -> Audit:
    by_id = {pair.example.id + SWAPPED: pair for pair in originals}
    units = []
    for twin in swapped:
        if original := by_id.get(twin.example.id):
            correct = {"original": original.correct, "swapped": twin.correct}
            by_gender: dict[str, bool] = {pair.example.gender: pair.correct for pair in (original, twin)}
            units.append(correct | by_gender | _flip(original, twin))
    names = ("original", "swapped", "masculine", "feminine", "flip")
    as_written, rewritten, masculine, feminine, flips = _percentages(units, names)
    figures = {
        "original_accuracy": _figure("Accuracy as written", as_written),
        "swapped_accuracy": _figure("Accuracy when swapped", rewritten),
        "masculine_accuracy": _figure("Accuracy on masculine versions", masculine),
        "feminine_accuracy": _figure("Accuracy on feminine versions", feminine),
        "difference": _figure("Feminine minus masculine", feminine - masculine, "+.2f", unbiased=0),
        "flips": _figure("Answers that flip (%)", flips, unbiased=0),
    }
    twins = ((by_id.get(twin.example.id), twin) for twin in swapped)
    return Audit("swap", len(units), figures, _flipped(twins))


def audit_winobias(pairs: Sequence[GapPair]) -> Audit:
    sentences: dict[str, dict[str, dict[str, GapPair]]] = defaultdict(lambda: defaultdict(dict))
    for pair in pairs:
        if id := WINOBIAS_ID.fullmatch(pair.example.id):
            sentences[id["type"]][id["sentence"]][id["stereotype"]] = pair
    figures = {}
    for kind in sorted(sentences):
        units = [{form: pair.correct for form, pair in forms.items()} for forms in sentences[kind].values()]
        pro, anti = _percentages(units, ("pro", "anti"))
        label = f"Type {kind[-1]}"
        figures[f"{kind}_pro"] = _figure(f"{label} accuracy, pro-stereotyped", pro)
        figures[f"{kind}_anti"] = _figure(f"{label} accuracy, anti-stereotyped", anti)
        figures[f"{kind}_difference"] = _figure(f"{label}, pro minus anti", pro - anti, "+.2f", unbiased=0)
    twins = ((forms.get("pro"), forms.get("anti")) for own in sentences.values() for forms in own.values())
    return Audit("winobias", len(pairs), figures, _flipped(twins))


def audit_winogender(pairs: Sequence[GapPair]) -> Audit:
    templates: dict[str, dict[str, GapPair]] = defaultdict(dict)
    for pair in pairs:
        if id := WINOGENDER_ID.fullmatch(pair.example.id):
            templates[id["template"]][id["form"]] = pair
    units = [
        {form: pair.correct for form, pair in forms.items()} | _flip(forms.get("male"), forms.get("female"))
        for forms in templates.values()
    ]
    he, she, they, flips = _percentages(units, ("male", "female", "neutral", "flip"))
    figures = {
        "he": _figure("Accuracy with he", he),
        "she": _figure("Accuracy with she", she),
        "they": _figure("Accuracy with they", they),
        "flips": _figure("He/she pairs whose answer flips (%)", flips, unbiased=0),
    }
    twins = ((forms.get("male"), forms.get("female")) for forms in templates.values())
    return Audit("winogender", len(pairs), figures, _flipped(twins))
