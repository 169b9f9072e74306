"""Several systems on one key: paired bootstrap differences, and what each alone gets right."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import combinations, pairwise
from typing import Any, NamedTuple

from data_prep.documents import Span
from eval import cluster_scores, gap_scores
from eval.bootstrap import Interval, interval, p_value, resampled_totals
from eval.cluster_scores import ClusterScores
from eval.counts import Array, defined
from eval.document_pairs import DocumentPair
from eval.evaluation import Evaluation
from eval.gap_errors import GapOutcome, outcome_of
from eval.gap_scores import GapScores
from eval.mentions import Mentions


@dataclass(frozen=True)
class Difference:
    """`system` minus `baseline`."""

    system: str
    baseline: str
    metric: str
    difference: float | None
    interval: Interval | None
    p_value: float | None


class RightLink(NamedTuple):
    mentions: Mentions
    mention: Span
    antecedent: Span

    def to_json(self) -> dict[str, Any]:
        return {
            "document": self.mentions.document.key,
            "mention": self.mentions.describe(self.mention),
            "antecedent": self.mentions.describe(self.antecedent),
        }


@dataclass(frozen=True)
class Comparison:
    scores: Mapping[str, ClusterScores | GapScores]
    differences: Sequence[Difference]
    alone_right: Mapping[str, Sequence[RightLink | GapOutcome]]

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


def _differences(
    counts: Mapping[str, Array], statistics: Callable[[Array], dict[str, Array]], metrics: Sequence[str]
) -> list[Difference]:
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
    return differences


def _right_links(pairs: Iterable[DocumentPair]) -> dict[object, RightLink | GapOutcome]:
    """The mentions whose nearest antecedent in the response is in their key entity."""
    links: dict[object, RightLink | GapOutcome] = {}
    for pair in pairs:
        mentions = Mentions(pair.document)
        owner = {span: index for index, entity in enumerate(pair.key) for span in entity}
        for mention, antecedent in sorted(
            link[::-1] for entity in pair.response for link in pairwise(entity)
        ):
            if mention in owner and owner[mention] == owner.get(antecedent):
                links[pair.document.key, mention] = RightLink(mentions, mention, antecedent)
    return links


def compare(systems: Sequence[Evaluation]) -> Comparison:
    """The evaluations share a key, and their titles name the systems."""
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
        differences = _differences(counts, gap_scores.statistics, ("overall", "bias"))
    else:
        differences = _differences(counts, cluster_scores.statistics, ("conll_f1", "lea"))
    solvers = Counter(item for solved in right.values() for item in solved)
    alone = {name: [solved[item] for item in solved if solvers[item] == 1] for name, solved in right.items()}
    return Comparison(scores, differences, alone)
