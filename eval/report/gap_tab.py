"""Builds the report's tab for GAP rows."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, cast

from gapcoref.data_prep.core.gap import GapAnswer
from gapcoref.data_prep.utilities.messages import counted, number
from gapcoref.eval.errors import gap
from gapcoref.eval.errors.analysis import CORRECT
from gapcoref.eval.evaluation import Evaluation, Evidence, NameEvidence, RowExplanation
from gapcoref.eval.metrics.gap_pairs import GapPair
from gapcoref.eval.metrics.gap_scores import GapScores, score_gap_pairs
from gapcoref.eval.report.plots import calibration_plot
from gapcoref.eval.report.sections import Bar, Headline, Section, interval_note, rounded
from gapcoref.eval.tables import gap_table


def gap_section(evaluation: Evaluation) -> Section:
    explanations = cast(Mapping[str, RowExplanation], evaluation.explanations)
    scores = score_gap_pairs(evaluation.gap_pairs, intervals=True)
    analysis = gap.find_gap_errors(evaluation.gap_pairs)
    counts = analysis.listed_counts()
    labels = {kind: analysis.labels[kind] for kind in (*counts, CORRECT)}
    outcomes = [
        (each.confidence, each.pair.correct) for each in analysis.outcomes if each.confidence is not None
    ]
    data = {
        "menu": ("Class", "All errors"),
        "order": "the most confident first" if outcomes else "in the order of the key",
        "classes": {kind: {"label": label} for kind, label in labels.items()},
        "facets": {facet: [label, list(analysis.breakdown(facet))] for facet, label in gap.FACETS.items()},
        "examples": [
            {
                "id": each.id,
                "kind": each.kind,
                **each.facets,
                "rows": [each.to_json() | _reasons(each.pair, explanations)],
            }
            for each in analysis.outcomes
        ],
    }
    return Section(
        title=evaluation.title,
        headlines=_headlines(scores, len(analysis.errors)),
        scores=gap_table(scores, f1_only=True),
        bars=[
            Bar(kind, labels[kind], "", errors, _f1_without(kind, analysis.outcomes) - scores.overall.f1)
            for kind, errors in counts.items()
        ],
        breakdowns={facet: analysis.breakdown_table(facet) for facet in gap.FACETS},
        calibration=calibration_plot(outcomes, "answer"),
        data=data,
        is_explained=any(each.evidence for each in explanations.values()),
    )


def _headlines(scores: GapScores, errors: int) -> list[Headline]:
    headlines = [
        Headline("F1", f"{scores.overall.f1:.1f}", interval_note(scores.intervals["overall"])),
        Headline(
            "Bias: feminine F1 over masculine F1; 1 is parity",
            number(scores.bias, ".3f"),
            interval_note(scores.intervals["bias"], ".3f"),
        ),
        Headline("Errors", f"{errors:,}", f"in {counted(scores.rows['overall'], 'row')}"),
    ]
    if scores.log_loss is not None:
        headlines.append(
            Headline("Log loss", f"{scores.log_loss:.4f}", "over A, B and neither; less is better")
        )
    return headlines


def _f1_without(kind: str, outcomes: Sequence[gap.GapOutcome]) -> float:
    def corrected(pair: GapPair) -> GapPair:
        return replace(pair, answer=GapAnswer(pair.example.id, pair.gold))

    pairs = [corrected(each.pair) if each.kind == kind else each.pair for each in outcomes]
    return score_gap_pairs(pairs).overall.f1


def vote_of(name: str, pair: GapPair) -> dict[str, Any]:
    """Describes one answer among several to the same row."""
    row = gap.outcome_of(pair).to_json()
    return {"name": name, "answer": row["answer"], "probabilities": row["probabilities"]}


def _reasons(pair: GapPair, explanations: Mapping[str, RowExplanation]) -> dict[str, Any]:
    explanation = explanations.get(pair.example.id, RowExplanation())
    members = [
        vote_of(vote.member, replace(pair, answer=GapAnswer.from_probabilities("", vote.probabilities)))
        | {"weight": rounded(vote.weight)}
        for vote in explanation.votes
    ]
    return {"why": explanation.evidence and _evidence(explanation.evidence), "members": members or None}


def _evidence(evidence: Evidence) -> dict[str, Any]:
    return {
        "cluster": evidence.cluster,
        "pruned": evidence.pruned,
        "decidedBy": evidence.decided_by,
        "antecedent": evidence.antecedent,
        "constraint": evidence.constraint,
        "names": [*map(_name, evidence.names)],
        "attention": [(*word, rounded(share)) for word, share in evidence.attention],
    }


def _name(name: NameEvidence) -> dict[str, Any]:
    figures = {"link": name.link, "sameEntity": name.same_entity, "logit": name.logit}
    known = {
        key: rounded(value) for key, value in figures.items() if value is not None and math.isfinite(value)
    }
    return {"cluster": name.cluster, "pruned": name.pruned, **known}
