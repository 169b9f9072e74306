"""Counts a system's errors by class and by facet, and lists them as text or JSON."""

import textwrap
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

from gapcoref.data_prep.utilities.messages import counted, one_line
from gapcoref.eval.tables import Table

CORRECT = "correct"
_WIDTH = 110


@dataclass(frozen=True)
class ScoredOutcome(ABC):
    """An outcome is one error or right answer. `str` formats it as an example for a terminal."""

    kind: str
    """The kind is a class of error, or `CORRECT`."""
    id: str
    """The id names the document or the row."""
    facets: Mapping[str, str]

    @abstractmethod
    def to_json(self) -> dict[str, Any]: ...


AnyOutcome = TypeVar("AnyOutcome", bound=ScoredOutcome)


@dataclass(frozen=True)
class ErrorAnalysis(ABC, Generic[AnyOutcome]):
    outcomes: Sequence[AnyOutcome]
    gains: Mapping[str, float]
    """Correcting a class alone would add this much F1. It holds the classes that are worth listing."""
    labels: ClassVar[Mapping[str, str]]
    """Each class of error is shown under its label."""
    facets: ClassVar[Mapping[str, str]]
    """Errors are broken down by each facet, under its label."""
    order: ClassVar[Sequence[str]]
    """The facets' values are listed in this order. Any others come first, alphabetically."""

    @property
    def errors(self) -> list[AnyOutcome]:
        return [outcome for outcome in self.outcomes if outcome.kind != CORRECT]

    def counts(self, among: Sequence[ScoredOutcome] | None = None) -> dict[str, int]:
        found = Counter(outcome.kind for outcome in among or self.outcomes)
        return {kind: found[kind] for kind in self.labels if kind != CORRECT}

    def groups(self, facet: str) -> dict[str, list[AnyOutcome]]:
        values = {outcome.facets[facet] for outcome in self.outcomes}
        ordered = [*sorted(values.difference(self.order)), *(v for v in self.order if v in values)]
        groups: dict[str, list[AnyOutcome]] = {value: [] for value in ordered}
        for outcome in self.outcomes:
            groups[outcome.facets[facet]].append(outcome)
        return groups

    @abstractmethod
    def breakdown_table(self, facet: str) -> Table: ...

    @abstractmethod
    def summary(self) -> list[str | Table]:
        """Returns a headline and tables."""

    @abstractmethod
    def summary_json(self) -> dict[str, Any]: ...

    def to_json(self, examples: Sequence[ScoredOutcome], *, limit: int | None) -> dict[str, Any]:
        """Returns the summary and the first `limit` examples of each class, in their original order."""
        kept = {id(example) for group in self._by_class(examples).values() for example in group[:limit]}
        return self.summary_json() | {"examples": [each.to_json() for each in examples if id(each) in kept]}

    def text(self, examples: Sequence[ScoredOutcome], *, limit: int | None, summary: bool) -> str:
        blocks = [str(part) for part in self.summary() if summary and (isinstance(part, str) or part.rows)]
        for label, group in self._by_class(examples).items():
            blocks += titled(label, group, limit)
        return "\n\n".join(blocks) or counted(len(examples), "matching error")

    def _by_class(self, examples: Sequence[ScoredOutcome]) -> dict[str, list[ScoredOutcome]]:
        return {label: [e for e in examples if e.kind == kind] for kind, label in self.labels.items()}


def titled(title: str, examples: Sequence[object], limit: int | None) -> list[str]:
    """Returns a heading and the first examples, or nothing if there are none to show."""
    shown, total = examples[:limit], len(examples)
    how_many = f"{len(shown):,} of {total:,}" if len(shown) < total else f"{total:,}"
    return [f"== {one_line(title)} ({how_many})", *map(str, shown)] if shown else []


def wrapped(text: str, label: str = "") -> str:
    indent = f"    {label}"
    return textwrap.fill(one_line(text), _WIDTH, initial_indent=indent, subsequent_indent=" " * len(indent))
