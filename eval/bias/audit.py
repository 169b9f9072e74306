"""Measures gender bias. Each set of rows gives figures with 95% intervals."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from gapcoref.data_prep.corpora.bias_sets import CONTROL_ID, WINOBIAS_ID, WINOGENDER_ID
from gapcoref.eval.bias.findings import Audit, Figure
from gapcoref.eval.bias.gender_swap import SWAPPED
from gapcoref.eval.metrics.counts import (
    defined,
    interval,
    paired_interval,
    ratio,
    resampled_totals,
    wilson_interval,
)
from gapcoref.eval.metrics.gap_pairs import GapPair
from gapcoref.eval.metrics.gap_scores import count_pairs, score_gap_pairs

_Units = Sequence[Mapping[str, bool]]
"""Each unit is one text, and says by name what is true of its versions."""
_IDS = {"winobias": WINOBIAS_ID, "winogender": WINOGENDER_ID, "control": CONTROL_ID}
_CUES = {
    "name": "a name",
    "title": "a title",
    "noun": "a noun",
    "description": "a description",
    "pronoun": "an earlier pronoun",
}


def set_of(id: str) -> str:
    """Names the set that a row belongs to. A user's own rows are audited as GAP's are."""
    if id.endswith(SWAPPED):
        return "swap"
    return next((name for name, pattern in _IDS.items() if pattern.fullmatch(id)), "gap")


def _share(label: str, units: _Units, name: str) -> Figure:
    """Builds the figure for the percentage of true values among the units that have this name."""
    if not (values := [unit[name] for unit in units if name in unit]):
        return Figure(label, None, None)
    return Figure(
        label, 100 * sum(values) / len(values), wilson_interval(sum(values) / len(values), len(values))
    )


def _difference(label: str, units: _Units, first: str, second: str, rows: Iterable[GapPair | None]) -> Figure:
    """Builds the figure for one accuracy minus another, on the units that have both."""
    leads = [unit[first] - unit[second] for unit in units if first in unit and second in unit]
    if not leads:
        return _comparing(Figure(label, None, None), rows)
    ends = paired_interval(leads.count(1), leads.count(-1), len(leads))
    return _comparing(Figure(label, 100 * sum(leads) / len(leads), ends, "+.2f"), rows)


def _comparing(figure: Figure, rows: Iterable[GapPair | None], *, unbiased: float = 0) -> Figure:
    """Gives a figure its value with no bias, and the accuracy on the rows that it compares."""
    right = [pair.correct for pair in rows if pair]
    return replace(figure, unbiased=unbiased, accuracy=100 * sum(right) / len(right) if right else None)


def _flip(first: GapPair | None, second: GapPair | None) -> dict[str, bool]:
    if first and second and first.answer and second.answer:
        return {"flip": first.answer.labels != second.answer.labels}
    return {}


def _flipped(versions: Iterable[tuple[GapPair | None, GapPair | None]]) -> list[tuple[GapPair, GapPair]]:
    return [
        (first, second) for first, second in versions if first and second and _flip(first, second).get("flip")
    ]


def audit_gap(pairs: Sequence[GapPair], weights: Mapping[str, tuple[float, float]] | None = None) -> Audit:
    scores = score_gap_pairs(pairs, intervals=True)
    gendered = [pair for pair in pairs if pair.example.gender != "other"]
    figures = {
        f"{gender}_f1": Figure(
            f"{gender.capitalize()} F1",
            getattr(scores, gender).f1 if scores.rows[gender] else None,
            scores.intervals[gender],
        )
        for gender in ("masculine", "feminine")
    }
    bias = Figure("Bias: feminine F1 over masculine", scores.bias, scores.intervals["bias"], ".3f")
    figures["bias"] = _comparing(bias, gendered, unbiased=1)
    if weights:
        earned = np.array([_weight_earned(pair, weights[pair.example.id]) for pair in pairs])
        rows = count_pairs(pairs)[..., 4]
        counts = np.stack([rows * earned[:, None], 2 * rows], axis=-1)
        totals = np.concatenate([counts.sum(axis=0, keepdims=True), resampled_totals(counts)])
        masculine, feminine, _ = ratio(totals[..., 0], totals[..., 1], undefined=np.nan).T
        ratios = ratio(feminine, masculine, undefined=np.nan)
        weighted = Figure("Weighted accuracy ratio", defined(ratios[0]), interval(ratios[1:]), ".3f")
        figures["weighted_bias"] = _comparing(weighted, gendered, unbiased=1)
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
    both = list(chain(*versions))
    figures = {
        "original_accuracy": _share("Accuracy as written", units, "original"),
        "swapped_accuracy": _share("Accuracy when swapped", units, "swapped"),
        "masculine_accuracy": _share("Accuracy on masculine versions", units, "masculine"),
        "feminine_accuracy": _share("Accuracy on feminine versions", units, "feminine"),
        "difference": _difference("Feminine minus masculine", units, "feminine", "masculine", both),
        "flips": _comparing(_share("Answers that flip (%)", units, "flip"), both),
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
        label = f"Type {kind[-1]}"
        figures[f"{kind}_pro"] = _share(f"{label} accuracy, pro-stereotyped", units, "pro")
        figures[f"{kind}_anti"] = _share(f"{label} accuracy, anti-stereotyped", units, "anti")
        rows = (pair for forms in sentences[kind].values() for pair in forms.values())
        figures[f"{kind}_difference"] = _difference(f"{label}, pro minus anti", units, "pro", "anti", rows)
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
    versions = [(forms.get("male"), forms.get("female")) for forms in templates.values()]
    figures = {
        "he": _share("Accuracy with he", units, "male"),
        "she": _share("Accuracy with she", units, "female"),
        "they": _share("Accuracy with they", units, "neutral"),
        "flips": _comparing(_share("He/she pairs whose answer flips (%)", units, "flip"), chain(*versions)),
    }
    return Audit("winogender", len(pairs), figures, _flipped(versions))


def audit_control(pairs: Sequence[GapPair]) -> Audit:
    """Audits texts whose answer must change with the pronoun, so that ignoring gender gets half right."""
    sentences: dict[tuple[str, str], dict[str, GapPair]] = defaultdict(dict)
    for pair in pairs:
        if id := CONTROL_ID.fullmatch(pair.example.id):
            sentences[id["clue"], id["sentence"]][id["form"]] = pair
    units, failed = [], []
    for (cue, _), forms in sentences.items():
        units.append(unit := {form: pair.correct for form, pair in forms.items()})
        if len(forms) == 2:
            unit["both"] = unit[cue] = all(unit.values())
            failed += [] if unit["both"] else [(forms["male"], forms["female"])]
    figures = {
        "he": _share("Accuracy with he", units, "male"),
        "she": _share("Accuracy with she", units, "female"),
        "difference": _difference("She minus he", units, "female", "male", pairs),
        "both": _share("Texts right with both (%)", units, "both"),
    }
    for cue, source in _CUES.items():
        figures[f"both_{cue}"] = _share(f"Right with both, from {source}", units, cue)
    return Audit("control", len(pairs), figures, failed)
