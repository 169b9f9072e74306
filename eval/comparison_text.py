"""A comparison as text for a terminal."""

from eval.cluster_scores import METRICS, ClusterScores
from eval.comparison import Comparison, Difference, RightLink
from eval.error_text import gap_example, mentions_text, titled
from eval.gap_errors import GapOutcome
from eval.gap_scores import GapScores
from eval.tables import Table
from eval.wording import between, number

_LABELS = {"conll_f1": "CoNLL F1", "lea": "LEA F1", "overall": "F1", "bias": "bias"}


def _figures(scores: ClusterScores | GapScores) -> dict[str, str]:
    if isinstance(scores, ClusterScores):
        by_metric = {label: number(getattr(scores, metric).f1) for metric, label in METRICS.items()}
        return by_metric | {"CoNLL": number(scores.conll_f1)}
    groups = {name.capitalize(): number(getattr(scores, name).f1) for name, n in scores.rows.items() if n}
    return groups | {"Bias": number(scores.bias, ".3f"), "Log loss": number(scores.log_loss, ".4f")}


def _difference_row(found: Difference) -> list[str]:
    form = "+.3f" if found.metric == "bias" else "+.2f"
    name = f"{found.system} - {found.baseline}, {_LABELS[found.metric]}"
    return [name, number(found.difference, form), between(found.interval, form), number(found.p_value, ".3f")]


def _example(example: RightLink | GapOutcome) -> str:
    if isinstance(example, GapOutcome):
        return gap_example(example)
    found = example.to_json()
    heading = f"{found['document']}, sentence {found['mention']['sentence'] + 1}"
    return mentions_text(heading, {"mention": found["mention"], "linked to": found["antecedent"]})


def comparison_text(comparison: Comparison, *, limit: int | None) -> str:
    figures = {name: _figures(scores) for name, scores in comparison.scores.items()}
    rows = [[name, *own.values(), f"{len(comparison.alone_right[name]):,}"] for name, own in figures.items()]
    blocks = [
        str(Table(["F1", *next(iter(figures.values())), "Alone right"], rows)),
        str(
            Table(
                ["Paired bootstrap", "Difference", "95% interval", "p"],
                [*map(_difference_row, comparison.differences)],
            )
        ),
    ]
    for name, examples in comparison.alone_right.items():
        blocks += titled(f"Only {name} gets these right", [*map(_example, examples[:limit])], len(examples))
    return "\n\n".join(blocks)
