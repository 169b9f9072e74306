"""A system's wrong GAP answers: their classes, where they fall, and the most confident first."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from gapcoref.data_prep.gap import GapExample, TextSpan
from gapcoref.eval.metrics.gap_pairs import GapPair
from gapcoref.eval.metrics.gap_scores import GENDERS
from gapcoref.eval.tables import Table

CLASSES = {
    "wrong_name": "Wrong name",
    "name_for_neither": "A name, but it is neither",
    "neither_for_name": "Neither, but it is a name",
    "both_names": "Both names",
    "unanswered": "No answer",
}
_ALWAYS_LISTED = ("wrong_name", "name_for_neither", "neither_for_name")
CORRECT = "correct"
FACETS = {"gender": "Gender", "pronoun": "Pronoun", "distance": "Right name", "confidence": "Confidence"}
_DISTANCES = {"1-10 words before": 10, "11-20 words before": 20, "21+ words before": float("inf")}
_AFTER, _NO_NAME, _UNKNOWN = "after the pronoun", "neither", "not given"
_CONFIDENCES = {"90-100%": 0.9, "70-90%": 0.7, "50-70%": 0.5, "under 50%": 0.0}
_ORDER = {
    value: n for n, value in enumerate([*GENDERS, *_DISTANCES, _AFTER, _NO_NAME, *_CONFIDENCES, _UNKNOWN])
}
_CHOICES = {(True, False): "A", (False, True): "B", (False, False): "neither", (True, True): "both"}


def _kind(pair: GapPair) -> str:
    if pair.answer is None:
        return "unanswered"
    if pair.correct:
        return CORRECT
    if not any(pair.gold):
        return "name_for_neither"
    return ("neither_for_name", "wrong_name", "both_names")[sum(pair.answer.labels)]


def _distance(pair: GapPair) -> str:
    if not any(pair.gold):
        return _NO_NAME
    example = pair.example
    name = example.a if pair.gold[0] else example.b
    if name.start > example.pronoun.start:
        return _AFTER
    words = len(example.text[name.end - 1 : example.pronoun.start].split())
    return next(label for label, most in _DISTANCES.items() if words <= most)


def marked_text(example: GapExample) -> str:
    """The text with [A ...], [B ...] and [P ...] around the names and the pronoun."""
    spans = {"A": example.a, "B": example.b, "P": example.pronoun}
    marks = [(span.start, 1, -span.end, f"[{tag} ") for tag, span in spans.items()]
    marks += [(span.end, 0, 0, "]") for span in spans.values()]
    text = example.text
    for offset, _, _, mark in sorted(marks, reverse=True):
        text = text[:offset] + mark + text[offset:]
    return text


@dataclass(frozen=True)
class GapOutcome:
    pair: GapPair
    kind: str
    """One of `CLASSES`, or `CORRECT`."""
    confidence: float | None
    """The probability that the system gave its own answer."""
    facets: dict[str, str]

    def to_json(self) -> dict[str, Any]:
        example, answer, probabilities = self.pair.example, self.pair.answer, self.pair.probabilities

        def mention(span: TextSpan) -> dict[str, Any]:
            return {"start": span.start, "end": span.end, "text": example.text_of(span)}

        return {
            "class": self.kind,
            "id": example.id,
            "gender": example.gender,
            "distance": self.facets["distance"],
            "gold": _CHOICES[self.pair.gold],
            "answer": answer and _CHOICES[answer.labels],
            "confidence": self.confidence,
            "probabilities": probabilities and dict(zip(("A", "B", "neither"), probabilities, strict=True)),
            "text": example.text,
            "pronoun": mention(example.pronoun),
            "a": mention(example.a),
            "b": mention(example.b),
        }


def outcome_of(pair: GapPair) -> GapOutcome:
    example = pair.example
    confidence = pair.probability_of(pair.answer.labels) if pair.answer else None
    bands = (band for band, least in _CONFIDENCES.items() if confidence is not None and confidence >= least)
    facets = {
        "gender": example.gender,
        "pronoun": example.text_of(example.pronoun).lower(),
        "distance": _distance(pair),
        "confidence": next(bands, _UNKNOWN),
    }
    return GapOutcome(pair, _kind(pair), confidence, facets)


@dataclass(frozen=True)
class GapErrors:
    outcomes: Sequence[GapOutcome]
    """Every row, right or wrong, the most confident first."""

    @property
    def errors(self) -> list[GapOutcome]:
        return [outcome for outcome in self.outcomes if outcome.kind != CORRECT]

    def counts(self) -> dict[str, int]:
        found = Counter(outcome.kind for outcome in self.outcomes)
        return {kind: found[kind] for kind in CLASSES}

    def listed_counts(self) -> dict[str, int]:
        """Without the empty classes that most systems cannot fall into."""
        return {kind: n for kind, n in self.counts().items() if n or kind in _ALWAYS_LISTED}

    def breakdown(self, facet: str) -> dict[str, dict[str, int]]:
        """By the facet's value: the number of rows, and of errors in each class."""
        rows = Counter(outcome.facets[facet] for outcome in self.outcomes)
        found = Counter((outcome.facets[facet], outcome.kind) for outcome in self.outcomes)
        values = sorted(rows, key=lambda value: (_ORDER.get(value, -1), value))
        return {
            value: {"rows": rows[value]} | {kind: found[value, kind] for kind in CLASSES} for value in values
        }

    def class_table(self) -> Table:
        return Table(
            ["Class", "Errors"], [[CLASSES[kind], f"{n:,}"] for kind, n in self.listed_counts().items()]
        )

    def breakdown_table(self, facet: str) -> Table:
        rows = []
        for value, counts in self.breakdown(facet).items():
            total, wrong = counts["rows"], sum(counts[kind] for kind in CLASSES)
            if value != _UNKNOWN:
                rows.append([value, f"{total:,}", f"{wrong:,}", f"{wrong / total:.1%}"])
        return Table([FACETS[facet], "Rows", "Errors", "Rate"], rows)

    def to_json(self, examples: Iterable[GapOutcome]) -> dict[str, Any]:
        return {
            "rows": len(self.outcomes),
            "classes": {kind: {"count": n} for kind, n in self.counts().items()},
            "breakdowns": {facet: self.breakdown(facet) for facet in FACETS},
            "examples": [outcome.to_json() for outcome in examples],
        }


def find_gap_errors(pairs: Sequence[GapPair]) -> GapErrors:
    return GapErrors(sorted(map(outcome_of, pairs), key=lambda outcome: -(outcome.confidence or 0)))
