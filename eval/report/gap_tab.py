"""Builds the report's tab for GAP rows."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace
from typing import Any, cast

from gapcoref.data_prep.core.gap import GapAnswer
from gapcoref.data_prep.utilities.messages import counted, number
from gapcoref.eval.errors import gap
from gapcoref.eval.errors.analysis import CORRECT
from gapcoref.eval.evaluation import Evaluation, RowExplanation
from gapcoref.eval.metrics.gap_pairs import GapPair
from gapcoref.eval.metrics.gap_scores import GapScores, score_gap_pairs
from gapcoref.eval.report.plots import calibration_plot
from gapcoref.eval.report.sections import Headline, Section, interval_note, menus_of, rounded
from gapcoref.eval.tables import gap_table

BIAS_LABEL = "Bias: feminine F1 over masculine F1; 1 is parity"


def gap_section(evaluation: Evaluation) -> Section:
    explanations = cast(Mapping[str, RowExplanation], evaluation.explanations)
    scores = score_gap_pairs(evaluation.gap_pairs, intervals=True)
    analysis = gap.find_gap_errors(evaluation.gap_pairs)
    outcomes = [(own.confidence, own.pair.correct) for own in analysis.outcomes if own.confidence is not None]
    data = menus_of(analysis) | {
        "order": "the most confident first" if outcomes else "in the order of the key",
        "classes": {kind: {"label": analysis.labels[kind]} for kind in (*analysis.gains, CORRECT)},
        "examples": [_example(own, explanations.get(own.id, RowExplanation())) for own in analysis.outcomes],
    }
    return Section(
        title=evaluation.title,
        headlines=list(_headlines(scores, len(analysis.errors))),
        scores=gap_table(scores, f1_only=True),
        analysis=analysis,
        calibration=calibration_plot(outcomes, "answer"),
        data=data,
        is_explained=any(each.evidence for each in explanations.values()),
    )


def _headlines(scores: GapScores, errors: int) -> Iterator[Headline]:
    yield Headline("F1", f"{scores.overall.f1:.1f}", interval_note(scores.intervals["overall"]))
    yield Headline(BIAS_LABEL, number(scores.bias, ".3f"), interval_note(scores.intervals["bias"], ".3f"))
    yield Headline("Errors", f"{errors:,}", f"in {counted(scores.rows['overall'], 'row')}")
    if scores.log_loss is not None:
        yield Headline("Log loss", f"{scores.log_loss:.4f}", "over A, B and neither; less is better")


def vote_of(name: str, pair: GapPair) -> dict[str, Any]:
    """Describes one answer among several to the same row."""
    row = gap.outcome_of(pair).to_json()
    return {"name": name, "answer": row["answer"], "probabilities": row["probabilities"]}


def _example(outcome: gap.GapOutcome, explanation: RowExplanation) -> dict[str, Any]:
    pair = outcome.pair
    members = [
        vote_of(vote.member, replace(pair, answer=GapAnswer.from_probabilities("", vote.probabilities)))
        | {"weight": rounded(vote.weight)}
        for vote in explanation.votes
    ]
    why = explanation.evidence and asdict(explanation.evidence, dict_factory=_known)
    if why:
        why["attention"] = [(*word, rounded(share)) for word, share in why["attention"]]
    row = outcome.to_json() | {"why": why, "members": members or None}
    return {"id": outcome.id, "kind": outcome.kind, **outcome.facets, "rows": [row]}


def _known(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    """Rounds the figures, and leaves out those that are lacking or that JSON cannot hold."""
    return {
        name: rounded(value) if isinstance(value, float) else value
        for name, value in fields
        if (math.isfinite(value) if isinstance(value, float) else value is not None)
    }
