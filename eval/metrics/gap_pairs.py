"""Sets each row of a GAP key beside the system's answer to it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from gapcoref.data_prep.core.gap import GapAnswer, GapExample
from gapcoref.data_prep.utilities.errors import InputError, warn
from gapcoref.data_prep.utilities.messages import counted, listed

_Row = TypeVar("_Row", GapExample, GapAnswer)


@dataclass(frozen=True)
class GapPair:
    example: GapExample
    gold: tuple[bool, bool]
    answer: GapAnswer | None
    """The answer is None where the response lacks the row."""

    @property
    def correct(self) -> bool:
        return self.answer is not None and self.answer.labels == self.gold

    @property
    def probabilities(self) -> tuple[float, float, float] | None:
        """Returns the probabilities of A, B and neither, scaled to sum to 1."""
        if self.answer is None or self.answer.probabilities is None:
            return None
        a, b, neither = self.answer.probabilities
        total = a + b + neither
        if not 0 < total < float("inf") or min(a, b, neither) < 0:
            raise InputError(f"the probabilities of {self.example.id} are {a}, {b} and {neither}")
        return a / total, b / total, neither / total

    def probability_of(self, labels: tuple[bool, bool]) -> float | None:
        if (probabilities := self.probabilities) is None:
            return None
        return sum(p for p, chosen in zip(probabilities, (*labels, not any(labels)), strict=True) if chosen)


def first_of_each_id(rows: Sequence[_Row], side: str) -> dict[str, _Row]:
    if repeated := [id for id, times in Counter(row.id for row in rows).items() if times > 1]:
        warn(
            f"the {side} has {counted(len(repeated), 'repeated ID')}; the first row wins: {listed(repeated)}"
        )
    first: dict[str, _Row] = {}
    for row in rows:
        first.setdefault(row.id, row)
    return first


def pair_answers(key: Sequence[GapExample], answers: Sequence[GapAnswer]) -> list[GapPair]:
    if not key:
        raise InputError("the key has no rows")
    examples, unused = first_of_each_id(key, "key"), first_of_each_id(answers, "response")
    if unlabelled := [id for id, example in examples.items() if example.labels is None]:
        raise InputError(
            f"the key has no A-coref and B-coref labels to score against for {listed(unlabelled)}"
        )
    if unused and examples.keys().isdisjoint(unused):
        raise InputError(
            f"key and response have no ID in common: the key begins with {key[0].id!r}, "
            f"the response with {answers[0].id!r}"
        )
    pairs = [GapPair(row, row.labels, unused.pop(id, None)) for id, row in examples.items() if row.labels]
    if missing := [pair.example.id for pair in pairs if pair.answer is None]:
        warn(
            f"{counted(len(missing), 'row')} missing from the response, each counted as two false "
            f"negatives: {listed(missing)}"
        )
    if unused:
        warn(f"{counted(len(unused), 'row')} of the response not in the key, ignored: {listed(unused)}")
    return pairs
