"""Errors as text for a terminal: the tables, then examples with their spans in square brackets."""

import textwrap
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

from gapcoref.data_prep.wording import counted, one_line
from gapcoref.eval.errors import clusters as cluster_errors
from gapcoref.eval.errors import gap as gap_errors
from gapcoref.eval.errors.clusters import ClusterError, ClusterErrors
from gapcoref.eval.errors.gap import GapErrors, GapOutcome, marked_text

_Example = TypeVar("_Example", bound=ClusterError | GapOutcome)
_WIDTH = 110


def by_class(examples: Iterable[_Example]) -> dict[str, list[_Example]]:
    grouped = defaultdict(list)
    for example in examples:
        grouped[example.kind].append(example)
    return grouped


def first_of_each_class(examples: Sequence[_Example], limit: int | None) -> list[_Example]:
    """In their original order."""
    kept = {id(example) for group in by_class(examples).values() for example in group[:limit]}
    return [example for example in examples if id(example) in kept]


def wrapped(text: str, label: str = "") -> str:
    indent = f"    {label}"
    return textwrap.fill(one_line(text), _WIDTH, initial_indent=indent, subsequent_indent=" " * len(indent))


def mentions_text(heading: str, mentions: Mapping[str, Mapping[str, Any] | None]) -> str:
    """`mentions` holds described mentions under the words that introduce them."""
    width = max(map(len, mentions)) + 2
    lines = [
        wrapped(found["context"], f"{label}:".ljust(width)) for label, found in mentions.items() if found
    ]
    return "\n".join([f"  {one_line(heading)}", *lines])


def _cluster_example(error: ClusterError) -> str:
    found, names = error.to_json(), cluster_errors.CLASSES[error.kind]
    heading = f"{found['document']}, sentence {found['mention']['sentence'] + 1}, {found['type']}"
    return mentions_text(heading, {names.mention: found["mention"], names.related: found["related"]})


def gap_example(outcome: GapOutcome) -> str:
    found = outcome.to_json()
    heading = f"{found['id']}: gold {found['gold']}, answered {found['answer'] or 'nothing'}"
    if chances := found["probabilities"]:
        heading += f" ({', '.join(f'{choice} {chance:.3f}' for choice, chance in chances.items())})"
    return f"  {one_line(heading)}\n{wrapped(marked_text(outcome.pair.example))}"


def titled(title: str, shown: Sequence[str], total: int) -> list[str]:
    """A heading and its examples; nothing if there are none to show."""
    how_many = f"{len(shown):,} of {total:,}" if len(shown) < total else f"{total:,}"
    return [f"== {one_line(title)} ({how_many})", *shown] if shown else []


def _listing(
    examples: Sequence[_Example],
    labels: Mapping[str, str],
    show: Callable[[_Example], str],
    limit: int | None,
) -> list[str]:
    grouped = by_class(examples)
    blocks = []
    for kind, label in labels.items():
        blocks += titled(label, [*map(show, grouped[kind][:limit])], len(grouped[kind]))
    return blocks


def _summary(headline: str, analysis: ClusterErrors | GapErrors, facets: Iterable[str]) -> list[str]:
    tables = [analysis.class_table(), *map(analysis.breakdown_table, facets)]
    return [headline, *(str(table) for table in tables if table.rows)]


def cluster_errors_text(
    analysis: ClusterErrors, examples: Sequence[ClusterError], *, limit: int | None, tables: bool
) -> str:
    headline = f"CoNLL F1 {analysis.conll_f1:.2f}, with {counted(len(analysis.errors), 'error')}"
    labels = {kind: names.label for kind, names in cluster_errors.CLASSES.items()}
    blocks = _summary(headline, analysis, cluster_errors.FACETS) if tables else []
    blocks += _listing(examples, labels, _cluster_example, limit)
    return "\n\n".join(blocks) or counted(len(examples), "matching error")


def gap_errors_text(
    analysis: GapErrors, examples: Sequence[GapOutcome], *, limit: int | None, tables: bool
) -> str:
    headline = f"{counted(len(analysis.errors), 'error')} in {counted(len(analysis.outcomes), 'row')}"
    blocks = _summary(headline, analysis, gap_errors.FACETS) if tables else []
    blocks += _listing(examples, gap_errors.CLASSES | {gap_errors.CORRECT: "Correct"}, gap_example, limit)
    return "\n\n".join(blocks) or counted(len(examples), "matching error")
