"""A logistic model of whether two names are one person's, and the groups of names that follow from it."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from itertools import combinations, product
from pathlib import Path
from typing import Literal

from e2e_coref.mentions.mention import Name
from e2e_coref.names.evidence import NameEvidence
from e2e_coref.names.uses import Uses

Coefficients = Mapping[str, float]
_MAIN_NAMES = 40
"""Names with no word in common are grouped only among this many of the commonest."""
_MOST_IN_A_GROUP = 30
_LEAST_LOG_ODDS = -0.5
"""Below even odds, by cross-validation: a group only draws its names together, and the ranker has a say."""


@cache
def shipped_coefficients(kind: Literal["open", "novels"]) -> Coefficients:
    """`open` is fitted on LitBank alone, and so allows commercial use."""
    return json.loads(Path(__file__).with_name(f"{kind}.json").read_text(encoding="utf-8"))


class NameScorer:
    """For one document."""

    def __init__(self, uses: Mapping[Name, Uses], coefficients: Coefficients):
        self._evidence, self._coefficients = NameEvidence(uses), coefficients
        self._known: dict[frozenset[Name], float] = {}

    def log_odds(self, one: Name, other: Name) -> float:
        if (pair := frozenset((one, other))) not in self._known:
            features = self._evidence.features(one, other)
            self._known[pair] = sum(self._coefficients.get(name, 0) * own for name, own in features.items())
        return self._known[pair]

    def count(self, name: Name) -> int:
        """Of its uses in the whole document."""
        uses = self._evidence.uses.get(name)
        return len(uses.spans) if uses else 0

    def groups(self, people: Iterable[Name]) -> dict[Name, Name]:
        """Average-link clustering, in which a common name counts for more. One name stands for each group."""
        counts = {name: count for name in people if (count := self.count(name))}
        members = {name: [name] for name in counts}
        likely = [pair for pair in self._candidates(counts) if self.log_odds(*pair) > _LEAST_LOG_ODDS]
        for one, other in sorted(likely, key=lambda pair: -self.log_odds(*pair)):
            ours, theirs = members[one], members[other]
            if ours is theirs or len(ours) + len(theirs) > _MOST_IN_A_GROUP:
                continue
            margins = (
                math.sqrt(counts[a] * counts[b]) * (self.log_odds(a, b) - _LEAST_LOG_ODDS)
                for a, b in product(ours, theirs)
            )
            if sum(margins) > 0:
                ours += theirs
                members |= dict.fromkeys(theirs, ours)
        return {name: group[0] for name, group in members.items()}

    def _candidates(self, counts: Mapping[Name, int]) -> Iterator[tuple[Name, Name]]:
        yield from combinations(sorted(counts, key=lambda name: -counts[name])[:_MAIN_NAMES], 2)
        for name in counts:
            yield from ((name, other) for other in self._evidence.relatives(name) if other in counts)
