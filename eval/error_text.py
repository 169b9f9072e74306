"""Errors as text for a terminal: the tables, then examples with their spans in square brackets."""

import textwrap
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

from eval import cluster_errors, gap_errors
from eval.cluster_errors import ClusterError, ClusterErrors
from eval.gap_errors import GapErrors, GapOutcome, marked_text
from eval.wording import counted, one_line

_Example = TypeVar("_Example", ClusterError, GapOutcome)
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


def cluster_errors_text(
    analysis: ClusterErrors, examples: Sequence[ClusterError], *, limit: int | None, tables: bool
) -> str:
    blocks = []
    if tables:
        blocks.append(f"CoNLL F1 {analysis.conll_f1:.2f}, with {counted(len(analysis.errors), 'error')}")
        every = [analysis.class_table(), *map(analysis.breakdown_table, cluster_errors.FACETS)]
        blocks += [str(table) for table in every if table.rows]
    grouped = by_class(examples)
    for kind, names in cluster_errors.CLASSES.items():
        blocks += titled(names.label, [*map(_cluster_example, grouped[kind][:limit])], len(grouped[kind]))
    return "\n\n".join(blocks) or counted(len(examples), "matching error")


def gap_errors_text(
    analysis: GapErrors, examples: Sequence[GapOutcome], *, limit: int | None, tables: bool
) -> str:
    blocks = []
    if tables:
        blocks.append(f"{counted(len(analysis.errors), 'error')} in {counted(len(analysis.outcomes), 'row')}")
        every = [analysis.class_table(), *map(analysis.breakdown_table, gap_errors.FACETS)]
        blocks += [str(table) for table in every if table.rows]
    grouped = by_class(examples)
    for kind, label in (gap_errors.CLASSES | {gap_errors.CORRECT: "Correct"}).items():
        blocks += titled(label, [*map(gap_example, grouped[kind][:limit])], len(grouped[kind]))
    return "\n\n".join(blocks) or counted(len(examples), "matching error")
