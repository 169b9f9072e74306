"""Compares systems on one key by a paired bootstrap, and finds what each alone gets right."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import combinations, pairwise
from typing import Any, NamedTuple

from gapcoref.data_prep.core.documents import Span
from gapcoref.data_prep.utilities.messages import between, number
from gapcoref.eval.errors.analysis import titled
from gapcoref.eval.errors.gap import GapOutcome, outcome_of
from gapcoref.eval.errors.mentions import MentionDescriber
from gapcoref.eval.evaluation import Evaluation
from gapcoref.eval.metrics import cluster_scores, gap_scores
from gapcoref.eval.metrics.cluster_scores import METRICS, ClusterScores
from gapcoref.eval.metrics.counts import Array, Interval, defined, interval, p_value, resampled_totals
from gapcoref.eval.metrics.document_pairs import DocumentPair
from gapcoref.eval.metrics.gap_scores import GapScores
from gapcoref.eval.tables import Table

Estimates = dict[str, tuple[float | None, Interval | None]]
"""Each metric has a value and a confidence interval."""


@dataclass(frozen=True)
class Difference:
    """A difference is one system's score minus a baseline's."""

    system: str
    baseline: str
    metric: str
    difference: float | None
    interval: Interval | None
    p_value: float | None

    @property
    def form(self) -> str:
        return "+.3f" if self.metric == "bias" else "+.2f"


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
    estimates: Mapping[str, Estimates]
    """The estimates are keyed by the system's name."""

    def to_json(self, limit: int | None = None) -> dict[str, Any]:
        return {
            "systems": {name: scores.to_json() for name, scores in self.scores.items()},
            "differences": [asdict(difference) for difference in self.differences],
            "alone_right": {
                name: {
                    "count": len(examples),
                    "examples": [example.to_json() for example in examples[:limit]],
                }
                for name, examples in self.alone_right.items()
            },
        }


def _bootstrap(
    counts: Mapping[str, Array], statistics: Callable[[Array], dict[str, Array]], metrics: Sequence[str]
) -> tuple[dict[str, Estimates], list[Difference]]:
    seen = {name: statistics(own.sum(axis=0)) for name, own in counts.items()}
    # Every system is resampled with the same draws, which pairs them.
    drawn = {name: statistics(resampled_totals(own)) for name, own in counts.items()}
    differences = []
    for baseline, system in combinations(counts, 2):
        for metric in metrics:
            samples = drawn[system][metric] - drawn[baseline][metric]
            observed = defined(seen[system][metric] - seen[baseline][metric])
            differences.append(
                Difference(system, baseline, metric, observed, interval(samples), p_value(samples))
            )
    estimates = {
        name: {metric: (defined(seen[name][metric]), interval(drawn[name][metric])) for metric in metrics}
        for name in counts
    }
    return estimates, differences


def _right_links(pairs: Iterable[DocumentPair]) -> dict[object, RightLink | GapOutcome]:
    """Finds the mentions whose nearest antecedent in the response is in their key entity."""
    links: dict[object, RightLink | GapOutcome] = {}
    for pair in pairs:
        mentions = MentionDescriber(pair.document)
        owner = {span: index for index, entity in enumerate(pair.key) for span in entity}
        for mention, antecedent in sorted(
            link[::-1] for entity in pair.response for link in pairwise(entity)
        ):
            if mention in owner and owner[mention] == owner.get(antecedent):
                links[pair.document.key, mention] = RightLink(mentions, mention, antecedent)
    return links


def compare(systems: Sequence[Evaluation]) -> Comparison:
    """Compares evaluations that share a key. Their titles name the systems."""
    scores: dict[str, ClusterScores | GapScores] = {}
    counts: dict[str, Array] = {}
    right: dict[str, dict[object, RightLink | GapOutcome]] = {}
    for system in systems:
        name = system.title
        if system.is_gap:
            scores[name] = gap_scores.score_gap_pairs(system.gap_pairs)
            counts[name] = gap_scores.count_pairs(system.gap_pairs)
            right[name] = {pair.example.id: outcome_of(pair) for pair in system.gap_pairs if pair.correct}
        else:
            scores[name] = cluster_scores.score_document_pairs(system.document_pairs)
            counts[name] = cluster_scores.count_pairs(system.document_pairs)
            right[name] = _right_links(system.document_pairs)
    if systems[0].is_gap:
        estimates, differences = _bootstrap(counts, gap_scores.statistics, ("overall", "bias"))
    else:
        estimates, differences = _bootstrap(counts, cluster_scores.statistics, ("conll_f1", "lea"))
    solvers = Counter(item for solved in right.values() for item in solved)
    alone = {name: [solved[item] for item in solved if solvers[item] == 1] for name, solved in right.items()}
    return Comparison(scores, differences, alone, estimates)


METRIC_LABELS = {"conll_f1": "CoNLL F1", "lea": "LEA F1", "overall": "F1", "bias": "bias"}


def _figures(scores: ClusterScores | GapScores) -> dict[str, str]:
    if isinstance(scores, ClusterScores):
        by_metric = {label: number(getattr(scores, metric).f1) for metric, label in METRICS.items()}
        return by_metric | {"CoNLL": number(scores.conll_f1)}
    groups = {name.capitalize(): number(getattr(scores, name).f1) for name, n in scores.rows.items() if n}
    return groups | {"Bias": number(scores.bias, ".3f"), "Log loss": number(scores.log_loss, ".4f")}


def _difference_row(found: Difference) -> list[str]:
    name, form = f"{found.system} - {found.baseline}, {METRIC_LABELS[found.metric]}", found.form
    return [name, number(found.difference, form), between(found.interval, form), number(found.p_value, ".3f")]


def systems_table(comparison: Comparison) -> Table:
    figures = {name: _figures(scores) for name, scores in comparison.scores.items()}
    rows = [[name, *own.values(), f"{len(comparison.alone_right[name]):,}"] for name, own in figures.items()]
    return Table(["F1", *next(iter(figures.values())), "Alone right"], rows)


def comparison_text(comparison: Comparison, *, limit: int | None) -> str:
    rows = [*map(_difference_row, comparison.differences)]
    differences = Table(["Paired bootstrap", "Difference", "95% interval", "p"], rows)
    blocks = [str(systems_table(comparison)), str(differences)]
    for name, examples in comparison.alone_right.items():
        blocks += titled(f"Only {name} gets these right", examples, limit)
    return "\n\n".join(blocks)
