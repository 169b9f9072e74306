"""The ensemble, ready to use. One network alone is an ensemble of one."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from gap_head.answering import Answerer, Explained, Spans, answers_from
from gap_head.ensemble.member import Member
from gap_head.ensemble.parsing import parse_groups
from gap_head.ensemble.reading import Reader
from gap_head.ensemble.settings import EnsembleSettings
from gapcoref.data_prep.core.gap import GapAnswer, GapExample
from gapcoref.data_prep.utilities.errors import InputError
from gapcoref.eval.evaluation import RowExplanation, Vote

_ROUNDS = 1000


@dataclass
class Ensemble:
    system: str
    settings: EnsembleSettings
    reader: Reader
    members: list[Member]
    weights: dict[str, float]
    """By the name of each member, and of the funnel if it is one."""
    funnel: Answerer | None = None
    trained_on: dict[str, list[str]] = field(default_factory=dict)

    def fill_cache(self, examples: Sequence[GapExample], description: str) -> None:
        self.reader.fill_cache(examples, description)
        if self.funnel:
            self.funnel.fill_cache(examples, description)

    def distributions(
        self, examples: Sequence[GapExample], funnel: Sequence[GapAnswer] = ()
    ) -> dict[str, np.ndarray]:
        """[R, 3] of each network by name, and of the funnel if its answers are given."""
        parts = {member.name: [np.zeros((0, 3))] for member in self.members}
        for passages in parse_groups(examples, cached=self.reader.cache):
            readings = self.reader.read(passages)
            for member in self.members:
                parts[member.name].append(member.distributions(readings))
        found = {name: np.concatenate(own) for name, own in parts.items()}
        return found | ({"funnel": np.array([answer.probabilities for answer in funnel])} if funnel else {})

    def answer(self, examples: Sequence[GapExample], spans: Spans) -> list[GapAnswer]:
        return self.explain(examples, spans).answers

    def explain(self, examples: Sequence[GapExample], spans: Spans) -> Explained:
        if spans != "given":
            raise InputError(f"the {self.system} model reads A and B, so it has no detected setting")
        return self.answers_by_system(examples)[self.system]

    def answers_by_system(self, examples: Sequence[GapExample]) -> dict[str, Explained]:
        """Its own answers and each member's, from one reading."""
        funnel = self.funnel.explain(examples, "given") if self.funnel else Explained([], {})
        found = self.distributions(examples, funnel.answers)
        average = np.average([found[name] for name in self.weights], axis=0, weights=[*self.weights.values()])
        total, rows = sum(self.weights.values()), []
        for row, answer in enumerate(answers_from(examples, average)):
            votes = (
                Vote(name, w / total, tuple(found[name][row].tolist())) for name, w in self.weights.items()
            )
            rows.append(
                (answer, replace(funnel.explanations.get(answer.id, RowExplanation()), votes=tuple(votes)))
            )
        members = {
            name: funnel if name == "funnel" else Explained(answers_from(examples, own), {})
            for name, own in found.items()
        }
        return {self.system: Explained.of(rows)} | members


def fit_weights(distributions: np.ndarray, outcomes: np.ndarray) -> list[float]:
    """The weights of least log loss, for distributions [members, R, 3], by expectation maximisation.

    Each member is credited with one row more, so that a few dev rows cannot rule it out.
    """
    chances = (distributions * outcomes).sum(axis=2) + 1e-15
    weights = np.ones(len(chances))
    for _ in range(_ROUNDS):
        shares = weights[:, None] * chances
        weights = 1 + (shares / shares.sum(axis=0)).sum(axis=1)
    return (weights / weights.sum()).tolist()
