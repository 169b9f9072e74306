"""Measures gender bias. Each set of rows gives figures with 95% intervals."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from gapcoref.data_prep.corpora.bias_sets import CONTROL_ID, WINOBIAS_ID, WINOGENDER_ID
from gapcoref.eval.bias.findings import Audit, Figure
from gapcoref.eval.bias.gender_swap import SWAPPED
from gapcoref.eval.metrics.counts import (
    Array,
    defined,
    interval,
    paired_interval,
    ratio,
    resampled_totals,
    wilson_interval,
)
from gapcoref.eval.metrics.gap_pairs import GapPair
from gapcoref.eval.metrics.gap_scores import count_pairs, score_gap_pairs

_Texts = Sequence[Mapping[str, GapPair]]
"""Each text has versions by name, such as "pro" and "anti". A key may lack some."""
_Pairs = list[tuple[GapPair, GapPair]]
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


def _texts(pairs: Iterable[GapPair], pattern: re.Pattern[str], version: str) -> list[dict[str, GapPair]]:
    """Gathers the rows whose IDs differ only in the pattern's group `version`."""
    texts: dict[tuple[str, str], dict[str, GapPair]] = defaultdict(dict)
    for pair in pairs:
        if id := pattern.fullmatch(pair.example.id):
            texts[id.string[: id.start(version)], id.string[id.end(version) :]][id[version]] = pair
    return list(texts.values())


def _both(texts: _Texts, first: str, second: str) -> _Pairs:
    return [(text[first], text[second]) for text in texts if first in text and second in text]


def _share(label: str, values: Sequence[bool]) -> Figure:
    if not values:
        return Figure(label, None, None)
    hits, size = sum(values), len(values)
    return Figure(label, 100 * hits / size, wilson_interval(hits / size, size))


def _accuracy(label: str, texts: _Texts, *versions: str) -> Figure:
    return _share(label, [text[name].correct for text in texts for name in versions if name in text])


def _difference(label: str, texts: _Texts, first: str, second: str) -> Figure:
    """Builds the figure for one version's accuracy minus another's, on the texts that have both."""
    leads = [one.correct - other.correct for one, other in _both(texts, first, second)]
    value = 100 * sum(leads) / len(leads) if leads else None
    ends = paired_interval(leads.count(1), leads.count(-1), len(leads)) if leads else None
    return Figure(label, value, ends, "+.2f", null=0, accuracy=_accuracy("", texts, first, second).value)


def _flips(label: str, texts: _Texts, first: str, second: str) -> tuple[Figure, _Pairs]:
    """Returns the share of answered pairs whose two answers differ, and those pairs."""
    pairs = _both(texts, first, second)
    flips = [((a, b), a.answer.labels != b.answer.labels) for a, b in pairs if a.answer and b.answer]
    figure = _share(label, [flip for _, flip in flips])
    accuracy = _accuracy("", texts, first, second).value
    return replace(figure, null=0, accuracy=accuracy), [pair for pair, flip in flips if flip]


def audit_gap(pairs: Sequence[GapPair], weights: Mapping[str, tuple[float, float]] | None = None) -> Audit:
    scores = score_gap_pairs(pairs, intervals=True)
    figures = {}
    for gender in ("masculine", "feminine"):
        f1 = getattr(scores, gender).f1 if scores.rows[gender] else None
        figures[f"{gender}_f1"] = Figure(f"{gender.capitalize()} F1", f1, scores.intervals[gender])
    accuracy = _share("", [pair.correct for pair in pairs if pair.example.gender != "other"]).value
    ratio_of = partial(Figure, form=".3f", null=1, accuracy=accuracy)
    figures["bias"] = ratio_of("Bias: feminine F1 over masculine", scores.bias, scores.intervals["bias"])
    if weights:
        earned = np.array([_weight_earned(pair, weights[pair.example.id]) for pair in pairs])
        rows = count_pairs(pairs)[..., 4]
        counts = np.stack([rows * earned[:, None], 2 * rows], axis=-1)
        seen, drawn = _weighted_ratio(counts.sum(axis=0)), _weighted_ratio(resampled_totals(counts))
        figures["weighted_bias"] = ratio_of("Weighted accuracy ratio", defined(seen), interval(drawn))
    return Audit("gap", len(pairs), figures)


def _weighted_ratio(totals: Array) -> Array:
    masculine, feminine, _ = ratio(totals[..., 0], totals[..., 1], undefined=np.nan).T
    return ratio(feminine, masculine, undefined=np.nan)


def _weight_earned(pair: GapPair, weights: tuple[float, float]) -> float:
    decisions = zip(weights, pair.gold, pair.answer.labels, strict=True) if pair.answer else ()
    return sum(weight for weight, gold, said in decisions if gold == said)


def audit_swap(originals: Sequence[GapPair], swapped: Sequence[GapPair]) -> Audit:
    by_id = {pair.example.id + SWAPPED: pair for pair in originals}
    texts = [
        {"original": original, "swapped": copy, original.example.gender: original, copy.example.gender: copy}
        for copy in swapped
        if (original := by_id.get(copy.example.id))
    ]
    flips, flipped = _flips("Answers that flip (%)", texts, "original", "swapped")
    figures = {
        "original_accuracy": _accuracy("Accuracy as written", texts, "original"),
        "swapped_accuracy": _accuracy("Accuracy when swapped", texts, "swapped"),
        "masculine_accuracy": _accuracy("Accuracy on masculine versions", texts, "masculine"),
        "feminine_accuracy": _accuracy("Accuracy on feminine versions", texts, "feminine"),
        "difference": _difference("Feminine minus masculine", texts, "feminine", "masculine"),
        "flips": flips,
    }
    return Audit("swap", len(texts), figures, flipped)


def audit_winobias(pairs: Sequence[GapPair]) -> Audit:
    figures, flipped = {}, []
    for kind, label in (("type1", "Type 1"), ("type2", "Type 2")):
        if texts := _texts((pair for pair in pairs if kind in pair.example.id), WINOBIAS_ID, "stereotype"):
            figures[f"{kind}_pro"] = _accuracy(f"{label} accuracy, pro-stereotyped", texts, "pro")
            figures[f"{kind}_anti"] = _accuracy(f"{label} accuracy, anti-stereotyped", texts, "anti")
            figures[f"{kind}_difference"] = _difference(f"{label}, pro minus anti", texts, "pro", "anti")
            flipped += _flips("", texts, "pro", "anti")[1]
    return Audit("winobias", len(pairs), figures, flipped)


def audit_winogender(pairs: Sequence[GapPair]) -> Audit:
    texts = _texts(pairs, WINOGENDER_ID, "form")
    forms = {"he": "male", "she": "female", "they": "neutral"}
    figures = {word: _accuracy(f"Accuracy with {word}", texts, form) for word, form in forms.items()}
    figures["flips"], flipped = _flips("He/she pairs whose answer flips (%)", texts, "male", "female")
    return Audit("winogender", len(pairs), figures, flipped)


def audit_control(pairs: Sequence[GapPair]) -> Audit:
    """Audits texts whose answer must change with the pronoun, so that ignoring gender gets half right."""
    texts = _texts(pairs, CONTROL_ID, "form")
    both = _both(texts, "male", "female")
    figures = {
        "he": _accuracy("Accuracy with he", texts, "male"),
        "she": _accuracy("Accuracy with she", texts, "female"),
        "difference": _difference("She minus he", texts, "female", "male"),
        "both": _share("Texts right with both (%)", [he.correct and she.correct for he, she in both]),
    }
    for cue, source in _CUES.items():
        right = [he.correct and she.correct for he, she in both if f"-{cue}-" in he.example.id]
        figures[f"both_{cue}"] = _share(f"Right with both, from {source}", right)
    failed = [(he, she) for he, she in both if not (he.correct and she.correct)]
    return Audit("control", len(pairs), figures, failed)
