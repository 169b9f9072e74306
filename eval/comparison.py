"""Compares systems on one key by a paired bootstrap, and finds what each alone gets right."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import combinations, pairwise, product
from typing import Any, NamedTuple

from gapcoref.data_prep.core.documents import Span
from gapcoref.data_prep.utilities.messages import number
from gapcoref.eval.errors.analysis import titled
from gapcoref.eval.errors.gap import GapOutcome, outcome_of
from gapcoref.eval.errors.mentions import MentionDescriber
from gapcoref.eval.evaluation import Evaluation
from gapcoref.eval.metrics import cluster_scores, gap_scores
from gapcoref.eval.metrics.cluster_scores import ClusterScores
from gapcoref.eval.metrics.counts import Interval, defined, interval, p_value, resampled_totals
from gapcoref.eval.metrics.document_pairs import DocumentPair
from gapcoref.eval.metrics.gap_scores import GapScores
from gapcoref.eval.tables import Estimate, Table, f1_figures

METRIC_LABELS = {"conll_f1": "CoNLL F1", "lea": "LEA F1", "overall": "F1", "bias": "bias"}


@dataclass(frozen=True)
class Difference:
    """A difference is one system's score minus a baseline's."""

    system: str
    baseline: str
    metric: str
    difference: float | None
    interval: Interval | None
    p_value: float | None

    def estimate(self, label: str) -> Estimate:
        form = "+.3f" if self.metric == "bias" else "+.2f"
        note = f"p = {self.p_value:.3f}" if self.p_value else ""
        return Estimate(label, self.difference, self.interval, form, null=0, note=note)


class RightLink(NamedTuple):
    mentions: MentionDescriber
    mention: Span
    antecedent: Span

    def to_json(self) -> dict[str, Any]:
        return {
            "document": self.mentions.document.key,
            "mention": self.mentions.describe(self.mention),
            "antecedent": self.mentions.describe(self.antecedent),
        }

    def __str__(self) -> str:
        return self.mentions.example(self.mention, self.antecedent, ("mention", "linked to"))


@dataclass(frozen=True)
class Comparison:
    scores: Mapping[str, ClusterScores | GapScores]
    differences: Sequence[Difference]
    alone_right: Mapping[str, Sequence[RightLink | GapOutcome]]
    estimates: Mapping[str, Sequence[Estimate]]
    """By metric, each system's score with the interval of that system alone."""

    def to_json(self, limit: int | None = None) -> dict[str, Any]:
        return {
            "systems": {name: scores.to_json() for name, scores in self.scores.items()},
            "differences": [asdict(difference) for difference in self.differences],
            "alone_right": {
                name: {"count": len(examples), "examples": [own.to_json() for own in examples[:limit]]}
                for name, examples in self.alone_right.items()
            },
        }


def _right_links(pairs: Sequence[DocumentPair]) -> Iterator[tuple[object, RightLink]]:
    """Finds the mentions whose nearest antecedent in the response is in their key entity."""
    for pair in pairs:
        mentions = MentionDescriber(pair.document)
        for mention, antecedent in sorted(link[::-1] for own in pair.response for link in pairwise(own)):
            if pair.corefer_in_key(mention, antecedent):
                yield (pair.document.key, mention), RightLink(mentions, mention, antecedent)


def compare(systems: Sequence[Evaluation]) -> Comparison:
    """Compares evaluations that share a key. Their titles name the systems."""
    scores: dict[str, ClusterScores | GapScores] = {}
    right: dict[str, dict[object, RightLink | GapOutcome]] = {}
    seen, drawn = {}, {}
    for system in systems:
        name = system.title
        if system.is_gap:
            scores[name] = gap_scores.score_gap_pairs(system.gap_pairs)
            counts, statistics = gap_scores.count_pairs(system.gap_pairs), gap_scores.statistics
            right[name] = {pair.example.id: outcome_of(pair) for pair in system.gap_pairs if pair.correct}
        else:
            scores[name] = cluster_scores.score_document_pairs(system.document_pairs)
            counts, statistics = cluster_scores.count_pairs(system.document_pairs), cluster_scores.statistics
            right[name] = dict(_right_links(system.document_pairs))
        # Every system is resampled with the same draws, which pairs them.
        seen[name], drawn[name] = statistics(counts.sum(axis=0)), statistics(resampled_totals(counts))
    metrics = ("overall", "bias") if systems[0].is_gap else ("conll_f1", "lea")
    differences = []
    for (baseline, name), metric in product(combinations(scores, 2), metrics):
        observed, samples = (own[name][metric] - own[baseline][metric] for own in (seen, drawn))
        differences.append(
            Difference(name, baseline, metric, defined(observed), interval(samples), p_value(samples))
        )
    estimates = {
        metric: [
            Estimate(name, defined(seen[name][metric]), interval(drawn[name][metric])) for name in scores
        ]
        for metric in metrics
    }
    solvers = Counter(item for solved in right.values() for item in solved)
    alone = {name: [solved[item] for item in solved if solvers[item] == 1] for name, solved in right.items()}
    return Comparison(scores, differences, alone, estimates)


def _difference_row(found: Difference) -> list[str]:
    name = f"{found.system} - {found.baseline}, {METRIC_LABELS[found.metric]}"
    return [name, *found.estimate(name).figures, number(found.p_value, ".3f")]


def systems_table(comparison: Comparison) -> Table:
    figures = {name: f1_figures(scores) for name, scores in comparison.scores.items()}
    rows = [[name, *own.values(), f"{len(comparison.alone_right[name]):,}"] for name, own in figures.items()]
    return Table(["F1", *next(iter(figures.values())), "Alone right"], rows)


def comparison_text(comparison: Comparison, *, limit: int | None) -> str:
    rows = [*map(_difference_row, comparison.differences)]
    differences = Table(["Paired bootstrap", "Difference", "95% interval", "p"], rows)
    blocks = [str(systems_table(comparison)), str(differences)]
    for name, examples in comparison.alone_right.items():
        blocks += titled(f"Only {name} gets these right", examples, limit)
    return "\n\n".join(blocks)
