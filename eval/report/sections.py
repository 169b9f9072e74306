"""What a tab of the report shows, for documents with clusters and for GAP rows."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from gapcoref.data_prep.documents import spaces_after
from gapcoref.data_prep.wording import counted, number
from gapcoref.eval.errors import clusters, gap
from gapcoref.eval.evaluation import Evaluation, Explanation, Link, MentionExplanation
from gapcoref.eval.metrics.cluster_scores import score_document_pairs
from gapcoref.eval.metrics.document_pairs import DocumentPair
from gapcoref.eval.metrics.gap_scores import score_gap_pairs
from gapcoref.eval.report.plots import Plot, calibration_plot
from gapcoref.eval.tables import Table, cluster_table, gap_table

_CANDIDATES_SHOWN = 6


class Headline(NamedTuple):
    label: str
    value: str
    note: str = ""


class Bar(NamedTuple):
    """An error class."""

    kind: str
    label: str
    meaning: str
    errors: int
    gain: float | None = None


@dataclass(frozen=True)
class Section:
    title: str
    is_gap: bool
    headlines: Sequence[Headline]
    scores: Table
    bars: Sequence[Bar]
    breakdowns: Sequence[Table]
    calibration: Plot | None
    data: dict[str, Any]
    """For the page's script: `classes`, `facets` and `examples`, and for clusters `documents`."""


def _interval_note(ends: Sequence[float] | None, form: str = ".1f") -> str:
    return f"95% interval {ends[0]:{form}} to {ends[1]:{form}}" if ends else ""


def cluster_section(evaluation: Evaluation) -> Section:
    pairs, explanations = evaluation.document_pairs, evaluation.explanations
    scores = score_document_pairs(pairs, per_document=True, intervals=len(pairs) > 1)
    analysis = clusters.find_cluster_errors(pairs, drop_singletons=evaluation.drop_singletons)
    size = counted(sum(len(pair.document.words) for pair in pairs), "word")
    headlines = [
        Headline("CoNLL F1", f"{scores.conll_f1:.1f}", _interval_note(scores.intervals.get("conll_f1"))),
        Headline("Mention F1", f"{scores.mentions.f1:.1f}", _interval_note(scores.intervals.get("mentions"))),
        Headline(
            "Errors", f"{len(analysis.errors):,}", "singletons dropped" if evaluation.drop_singletons else ""
        ),
        Headline("Documents", f"{len(pairs):,}", size),
        *_pruning_headline(pairs, explanations),
    ]
    bars = [
        Bar(kind, clusters.CLASSES[kind].label, clusters.CLASSES[kind].meaning, errors, analysis.gains[kind])
        for kind, errors in analysis.counts().items()
    ]
    place = {pair.document.key: index for index, pair in enumerate(pairs)}
    data = {
        "classes": {kind: names._asdict() for kind, names in clusters.CLASSES.items()},
        "facets": {
            facet: [label, list(analysis.breakdown(facet))] for facet, label in clusters.FACETS.items()
        },
        "examples": [
            {**error.fault._asdict(), **error.facets, "document": place[error.mentions.document.key]}
            for error in analysis.errors
        ],
        "documents": [
            _document(pair, scores.documents[pair.document.key].conll_f1, explanations.get(pair.document.key))
            for pair in pairs
        ],
    }
    return Section(
        title=evaluation.title,
        is_gap=False,
        headlines=headlines,
        scores=cluster_table(scores),
        bars=sorted(bars, key=lambda bar: -(bar.gain or 0)),
        breakdowns=[analysis.breakdown_table(facet) for facet in clusters.FACETS],
        calibration=calibration_plot(list(_link_outcomes(pairs, explanations)), "link"),
        data=data,
    )


def _pruning_headline(
    pairs: Sequence[DocumentPair], explanations: Mapping[str, Explanation]
) -> list[Headline]:
    lost: list[bool] = []
    for pair in pairs:
        if explanation := explanations.get(pair.document.key):
            kept = {mention.span for mention in explanation.mentions}
            lost += [span not in kept for entity in pair.key for span in entity]
    if not lost:
        return []
    return [
        Headline(
            "Lost to pruning",
            f"{sum(lost) / len(lost):.1%}",
            f"{sum(lost):,} of {counted(len(lost), 'gold mention')}",
        )
    ]


def _likeliest(mention: MentionExplanation) -> list[Link]:
    finite = (link for link in mention.candidates if math.isfinite(link.probability))
    return sorted(finite, key=lambda link: -link.probability)


def _link_outcomes(
    pairs: Sequence[DocumentPair], explanations: Mapping[str, Explanation]
) -> Iterator[tuple[float, bool]]:
    """For each link that the model chose: its probability of the entity, and whether the key agrees."""
    for pair in pairs:
        gold = {span: index for index, entity in enumerate(pair.key) for span in entity}
        said = {span: index for index, entity in enumerate(pair.response) for span in entity}
        for mention in explanations.get(pair.document.key, Explanation(())).mentions:
            links = _likeliest(mention)
            chosen = links[0].antecedent if links else None
            if chosen is not None and chosen in said:
                # The model is trained on the sum over an entity's mentions, so no single link need be likely.
                mass = sum(
                    p.probability for p in links if p.antecedent and said.get(p.antecedent) == said[chosen]
                )
                yield mass, mention.span in gold and gold[mention.span] == gold.get(chosen)


def _document(pair: DocumentPair, f1: float, explanation: Explanation | None) -> dict[str, Any]:
    document = pair.document
    shown = {span for entity in (*pair.key, *pair.response) for span in entity}
    why = explanation and {
        f"{mention.span[0]},{mention.span[1]}": {
            "links": [
                (link.antecedent, _rounded(link.probability))
                for link in _likeliest(mention)[:_CANDIDATES_SHOWN]
            ],
            "attention": [*map(_rounded, mention.head_attention)],
        }
        for mention in explanation.mentions
        if mention.span in shown
    }
    return {
        "name": document.key,
        "f1": round(f1, 1),
        "words": document.words,
        "spaces": "".join("01"[bool(space)] for space in spaces_after(document)),
        "sentences": [len(sentence) for sentence in document.sentences],
        "gold": pair.key,
        "predicted": pair.response,
        "why": why,
    }


def _rounded(value: float) -> float:
    return round(float(value), 3) if math.isfinite(value) else 0.0


def gap_section(evaluation: Evaluation) -> Section:
    scores = score_gap_pairs(evaluation.gap_pairs, intervals=True)
    analysis = gap.find_gap_errors(evaluation.gap_pairs)
    headlines = [
        Headline("F1", f"{scores.overall.f1:.1f}", _interval_note(scores.intervals["overall"])),
        Headline(
            "Bias, feminine over masculine",
            number(scores.bias),
            _interval_note(scores.intervals["bias"], ".2f"),
        ),
        Headline("Errors", f"{len(analysis.errors):,}", f"in {counted(len(analysis.outcomes), 'row')}"),
    ]
    if scores.log_loss is not None:
        headlines.append(Headline("Log loss", f"{scores.log_loss:.3f}", "over A, B and neither"))
    counts = analysis.listed_counts()
    labels = {kind: gap.CLASSES[kind] for kind in counts} | {gap.CORRECT: "Correct"}
    data = {
        "classes": {kind: {"label": label} for kind, label in labels.items()},
        "facets": {facet: [label, list(analysis.breakdown(facet))] for facet, label in gap.FACETS.items()},
        "examples": [{"kind": each.kind, **each.facets, "row": each.to_json()} for each in analysis.outcomes],
    }
    outcomes = [
        (each.confidence, each.pair.correct) for each in analysis.outcomes if each.confidence is not None
    ]
    return Section(
        title=evaluation.title,
        is_gap=True,
        headlines=headlines,
        scores=gap_table(scores),
        bars=[Bar(kind, gap.CLASSES[kind], "", errors) for kind, errors in counts.items()],
        breakdowns=[analysis.breakdown_table(facet) for facet in gap.FACETS],
        calibration=calibration_plot(outcomes, "answer"),
        data=data,
    )
