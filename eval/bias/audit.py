"""Measures gender bias. Each set of rows gives figures with 95% bootstrap intervals."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from gapcoref.data_prep.corpora.bias_sets import CONTROL_ID, WINOBIAS_ID, WINOGENDER_ID
from gapcoref.data_prep.utilities.messages import between, counted, number
from gapcoref.eval.bias.gender_swap import SWAPPED
from gapcoref.eval.metrics import gap_scores
from gapcoref.eval.metrics.counts import Array, Interval, defined, interval, ratio, resampled_totals
from gapcoref.eval.metrics.gap_pairs import GapPair
from gapcoref.eval.tables import Table

_TITLES = {
    "gap": "GAP",
    "swap": "Gender swap",
    "winobias": "WinoBias",
    "winogender": "Winogender",
    "control": "Control, gender given",
}
SETS = tuple(_TITLES)
_IDS = {"winobias": WINOBIAS_ID, "winogender": WINOGENDER_ID, "control": CONTROL_ID}
_CUES = {
    "name": "a name",
    "title": "a title",
    "noun": "a noun",
    "description": "a description",
    "pronoun": "an earlier pronoun",
}


@dataclass(frozen=True)
class Figure:
    label: str
    value: float | None
    interval: Interval | None
    form: str = ".2f"
    unbiased: float | None = None
    """A system with no bias has this value. It is None for a plain score."""
    accuracy: float | None = None
    """This is the accuracy on the rows that a difference compares, since guessing shows no bias either."""


@dataclass(frozen=True)
class Audit:
    """An audit holds what one set of rows shows of one system."""

    name: str
    rows: int
    figures: Mapping[str, Figure]
    flipped: Sequence[tuple[GapPair, GapPair]] = ()
    """These counterfactual pairs, two versions of one text, got different answers."""

    @property
    def label(self) -> str:
        return _TITLES[self.name]

    @property
    def title(self) -> str:
        return f"{self.label}, {counted(self.rows, 'row')}"

    def table(self) -> Table:
        rows = [
            [
                f.label,
                number(f.value, f.form),
                between(f.interval, f.form),
                "" if f.accuracy is None else number(f.accuracy, ".2f"),
            ]
            for f in self.figures.values()
        ]
        return Table([self.title, "Value", "95% interval", "At accuracy"], rows)

    def to_json(self) -> dict[str, Any]:
        values = {name: figure.value for name, figure in self.figures.items()}
        intervals = {name: figure.interval for name, figure in self.figures.items()}
        beside = {name: f.accuracy for name, f in self.figures.items() if f.unbiased is not None}
        return {"rows": self.rows, **values, "intervals": intervals, "at_accuracy": beside}


def set_of(id: str) -> str:
    """Names the set that a row belongs to. A user's own rows are audited as GAP's are."""
    if id.endswith(SWAPPED):
        return "swap"
    return next((name for name, pattern in _IDS.items() if pattern.fullmatch(id)), "gap")


def _totals(counts: Array) -> Array:
    """Stacks the sum over all units on top of the sums over their resamples."""
    return np.concatenate([counts.sum(axis=0, keepdims=True), resampled_totals(counts)])


def _figure(label: str, values: Array) -> Figure:
    return Figure(label, defined(values[0]), interval(values[1:]))


def _difference(
    label: str, values: Array, form: str, rows: Iterable[GapPair | None], *, unbiased: float = 0
) -> Figure:
    """Builds the figure for a difference, with the accuracy on the rows that it compares."""
    right = [pair.correct for pair in rows if pair]
    accuracy = 100 * sum(right) / len(right) if right else None
    return Figure(label, defined(values[0]), interval(values[1:]), form, unbiased, accuracy)


def _percentages(units: Sequence[Mapping[str, bool]], names: Sequence[str]) -> list[Array]:
    """Returns, for each name, the percentage of true values among the units that have that name."""
    counts = np.array([[(unit.get(name, 0), name in unit) for name in names] for unit in units], np.float64)
    totals = _totals(counts.reshape(len(units), len(names), 2))
    return list(100 * ratio(totals[..., 0], totals[..., 1], undefined=np.nan).T)


def _flip(first: GapPair | None, second: GapPair | None) -> dict[str, bool]:
    if first and second and first.answer and second.answer:
        return {"flip": first.answer.labels != second.answer.labels}
    return {}


def _flipped(versions: Iterable[tuple[GapPair | None, GapPair | None]]) -> list[tuple[GapPair, GapPair]]:
    return [
        (first, second) for first, second in versions if first and second and _flip(first, second).get("flip")
    ]


def audit_gap(pairs: Sequence[GapPair], weights: Mapping[str, tuple[float, float]] | None = None) -> Audit:
    counts = gap_scores.count_pairs(pairs)
    found = gap_scores.statistics(_totals(counts))
    gendered = [pair for pair in pairs if pair.example.gender != "other"]
    figures = {
        "masculine_f1": _figure("Masculine F1", found["masculine"]),
        "feminine_f1": _figure("Feminine F1", found["feminine"]),
        "bias": _difference("Bias: feminine F1 over masculine", found["bias"], ".3f", gendered, unbiased=1),
    }
    if weights:
        earned = np.array([_weight_earned(pair, weights[pair.example.id]) for pair in pairs])
        rows = counts[..., 4]
        totals = _totals(np.stack([rows * earned[:, None], 2 * rows], axis=-1))
        masculine, feminine, _ = ratio(totals[..., 0], totals[..., 1], undefined=np.nan).T
        weighted = ratio(feminine, masculine, undefined=np.nan)
        figures["weighted_bias"] = _difference(
            "Weighted accuracy ratio", weighted, ".3f", gendered, unbiased=1
        )
    return Audit("gap", len(pairs), figures)


def _weight_earned(pair: GapPair, weights: tuple[float, float]) -> float:
    if pair.answer is None:
        return 0.0
    return sum(
        w for w, gold, said in zip(weights, pair.gold, pair.answer.labels, strict=True) if gold == said
    )


def audit_swap(originals: Sequence[GapPair], swapped: Sequence[GapPair]) -> Audit:
    by_id = {pair.example.id + SWAPPED: pair for pair in originals}
    versions = [(by_id[pair.example.id], pair) for pair in swapped if pair.example.id in by_id]
    units = []
    for original, counterpart in versions:
        correct = {"original": original.correct, "swapped": counterpart.correct}
        by_gender: dict[str, bool] = {pair.example.gender: pair.correct for pair in (original, counterpart)}
        units.append(correct | by_gender | _flip(original, counterpart))
    names = ("original", "swapped", "masculine", "feminine", "flip")
    as_written, rewritten, masculine, feminine, flips = _percentages(units, names)
    both = list(chain(*versions))
    figures = {
        "original_accuracy": _figure("Accuracy as written", as_written),
        "swapped_accuracy": _figure("Accuracy when swapped", rewritten),
        "masculine_accuracy": _figure("Accuracy on masculine versions", masculine),
        "feminine_accuracy": _figure("Accuracy on feminine versions", feminine),
        "difference": _difference("Feminine minus masculine", feminine - masculine, "+.2f", both),
        "flips": _difference("Answers that flip (%)", flips, ".2f", both),
    }
    return Audit("swap", len(units), figures, _flipped(versions))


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
        rows = (pair for forms in sentences[kind].values() for pair in forms.values())
        figures[f"{kind}_difference"] = _difference(f"{label}, pro minus anti", pro - anti, "+.2f", rows)
    versions = ((forms.get("pro"), forms.get("anti")) for own in sentences.values() for forms in own.values())
    return Audit("winobias", len(pairs), figures, _flipped(versions))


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
    versions = [(forms.get("male"), forms.get("female")) for forms in templates.values()]
    figures = {
        "he": _figure("Accuracy with he", he),
        "she": _figure("Accuracy with she", she),
        "they": _figure("Accuracy with they", they),
        "flips": _difference("He/she pairs whose answer flips (%)", flips, ".2f", chain(*versions)),
    }
    return Audit("winogender", len(pairs), figures, _flipped(versions))


def audit_control(pairs: Sequence[GapPair]) -> Audit:
    """Audits texts whose answer must change with the pronoun, so that ignoring gender gets half right."""
    sentences: dict[tuple[str, str], dict[str, bool]] = defaultdict(dict)
    for pair in pairs:
        if id := CONTROL_ID.fullmatch(pair.example.id):
            sentences[id["clue"], id["sentence"]][id["form"]] = pair.correct
    units = [
        forms | (dict.fromkeys(("both", cue), all(forms.values())) if len(forms) == 2 else {})
        for (cue, _), forms in sentences.items()
    ]
    he, she, both, *by_cue = _percentages(units, ("male", "female", "both", *_CUES))
    figures = {
        "he": _figure("Accuracy with he", he),
        "she": _figure("Accuracy with she", she),
        "difference": _difference("She minus he", she - he, "+.2f", pairs),
        "both": _figure("Texts right with both (%)", both),
    }
    for (cue, source), values in zip(_CUES.items(), by_cue, strict=True):
        figures[f"both_{cue}"] = _figure(f"Right with both, from {source}", values)
    return Audit("control", len(pairs), figures)
