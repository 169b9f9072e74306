"""Classifies a system's wrong GAP answers, and lists the most confident first."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from gapcoref.data_prep.core.gap import GapAnswer, GapExample, TextSpan
from gapcoref.data_prep.utilities.messages import counted, one_line
from gapcoref.eval.errors.analysis import CORRECT, ErrorAnalysis, ScoredOutcome, wrapped
from gapcoref.eval.metrics.gap_pairs import GapPair
from gapcoref.eval.metrics.gap_scores import GENDERS, score_gap_pairs
from gapcoref.eval.tables import Table

CLASSES = {
    "wrong_name": "Wrong name",
    "name_for_neither": "A name, but it is neither",
    "neither_for_name": "Neither, but it is a name",
    "both_names": "Both names",
    "unanswered": "No answer",
}
_ALWAYS_LISTED = ("wrong_name", "name_for_neither", "neither_for_name")
_FACETS = {"gender": "Gender", "pronoun": "Pronoun", "distance": "Right name", "confidence": "Confidence"}
_DISTANCES = {"1-10 words before": 10, "11-20 words before": 20, "21+ words before": float("inf")}
_AFTER, _NO_NAME, _UNKNOWN = "after the pronoun", "neither", "not given"
_CONFIDENCES = {"90-100%": 0.9, "70-90%": 0.7, "50-70%": 0.5, "under 50%": 0.0}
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
    """Returns the text with [A ...], [B ...] and [P ...] around the names and the pronoun."""
    spans = {"A": example.a, "B": example.b, "P": example.pronoun}
    brackets = [(span.start, 1, -span.end, f"[{tag} ") for tag, span in spans.items()]
    brackets += [(span.end, 0, 0, "]") for span in spans.values()]
    text = example.text
    for offset, _, _, bracket in sorted(brackets, reverse=True):
        text = text[:offset] + bracket + text[offset:]
    return text


@dataclass(frozen=True)
class GapOutcome(ScoredOutcome):
    pair: GapPair
    confidence: float | None
    """This is the probability that the system gave its own answer."""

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

    def __str__(self) -> str:
        found = self.to_json()
        heading = f"{self.id}: gold {found['gold']}, answered {found['answer'] or 'nothing'}"
        if chances := found["probabilities"]:
            heading += f" ({', '.join(f'{choice} {chance:.3f}' for choice, chance in chances.items())})"
        return f"  {one_line(heading)}\n{wrapped(marked_text(self.pair.example))}"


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
    return GapOutcome(_kind(pair), example.id, facets, pair, confidence)


class GapErrors(ErrorAnalysis[GapOutcome]):
    """The analysis keeps every row, right or wrong, with the most confident first."""

    labels = CLASSES | {CORRECT: "Correct"}
    facets = _FACETS
    order = (*GENDERS, *_DISTANCES, _AFTER, _NO_NAME, *_CONFIDENCES, _UNKNOWN)

    def breakdown(self, facet: str) -> dict[str, dict[str, int]]:
        """Counts the rows, and the errors of each class, for each value of a facet."""
        return {
            value: {"rows": len(group)} | self.counts(group) for value, group in self.groups(facet).items()
        }

    def breakdown_table(self, facet: str) -> Table:
        rows = []
        for value, counts in self.breakdown(facet).items():
            total, wrong = counts["rows"], sum(counts[kind] for kind in CLASSES)
            if value != _UNKNOWN:
                rows.append([value, f"{total:,}", f"{wrong:,}", f"{wrong / total:.1%}"])
        return Table([self.facets[facet], "Rows", "Errors", "Rate"], rows)

    def summary(self) -> list[str | Table]:
        headline = f"{counted(len(self.errors), 'error')} in {counted(len(self.outcomes), 'row')}"
        rows = [[CLASSES[kind], f"{n:,}"] for kind, n in self.counts().items() if kind in self.gains]
        return [headline, Table(["Class", "Errors"], rows), *map(self.breakdown_table, self.facets)]

    def summary_json(self) -> dict[str, Any]:
        return {
            "rows": len(self.outcomes),
            "classes": {kind: {"count": n} for kind, n in self.counts().items()},
            "breakdowns": {facet: self.breakdown(facet) for facet in self.facets},
        }


def _answered_right(pair: GapPair) -> GapPair:
    return replace(pair, answer=GapAnswer(pair.example.id, pair.gold))


def find_gap_errors(pairs: Sequence[GapPair]) -> GapErrors:
    outcomes = sorted(map(outcome_of, pairs), key=lambda outcome: -(outcome.confidence or 0))
    found, before, gains = {own.kind for own in outcomes}, score_gap_pairs(pairs).overall.f1, {}
    for kind in (kind for kind in CLASSES if kind in found or kind in _ALWAYS_LISTED):
        corrected = [_answered_right(pair) if _kind(pair) == kind else pair for pair in pairs]
        gains[kind] = score_gap_pairs(corrected).overall.f1 - before
    return GapErrors(outcomes, gains)
