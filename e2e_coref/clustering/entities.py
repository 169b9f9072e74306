"""What a constraint is, and the entities under construction that constraints are asked about."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from operator import ne
from typing import Any

from e2e_coref.mentions.mention import TaggedMention

HARD = math.inf

_TraitCounts = dict[tuple[str, Hashable], dict[Any, int]]
"""By constraint and question, how many mentions give each answer."""


@dataclass(frozen=True)
class Constraint:
    """Adds its weight to the log odds that a mention joins an entity, or takes it away.

    The weight counts by the share of the mentions that agree or clash, so that one wrong link changes
    little. A hard constraint cannot be outweighed.
    """

    name: str
    weight: float
    key: Callable[[TaggedMention], Hashable | None] | None = None
    """Mentions with equal keys belong together."""
    traits: Callable[[TaggedMention], Iterable[tuple[Hashable, Any]]] | None = None
    """Pairs of a question and its answer. Mentions whose answers to one question clash belong apart."""
    clash: Callable[[Any, Any], float] = ne
    """It may be a matter of degree. An answer that is a mention is given to it as that mention's entity."""
    postpones: Callable[[TaggedMention], bool] | None = None
    """The mentions that it can judge only once the others are clustered."""
    growth: float = 0
    """The weight is multiplied by the number of the entity's mentions that have a say, to this power."""


@dataclass(eq=False, slots=True)
class Entity:
    mentions: list[TaggedMention]
    traits: _TraitCounts | None = None
    """Worked out on demand, as most spans are never linked."""


class Entities:
    """At first each mention is an entity, except that those which a hard constraint joins are one."""

    def __init__(self, mentions: Iterable[TaggedMention], constraints: Sequence[Constraint]):
        self._by_name = {constraint.name: constraint for constraint in constraints}
        self._traits = [(own.name, own.traits) for own in constraints if own.traits]
        self._soft_keys = [(own, own.key) for own in constraints if own.key and own.weight != HARD]
        self._bearers: dict[tuple[str, Hashable], dict[TaggedMention, float]] = defaultdict(dict)
        """By constraint and key: a mention of each entity that has the key, and how often it has."""
        self.of = {mention: Entity([mention]) for mention in mentions}
        self.bound_to: dict[TaggedMention, tuple[TaggedMention, str]] = {}
        """The earlier mention to which a hard constraint joins a mention, and that constraint's name."""
        for constraint in constraints:
            if constraint.key and constraint.weight == HARD:
                self._bind(constraint.name, constraint.key)

    def join(self, mention: TaggedMention, other: TaggedMention) -> None:
        """The larger entity takes in the smaller, so that a book's joins cost little."""
        small, large = sorted((self.of[mention], self.of[other]), key=lambda entity: len(entity.mentions))
        if small is large:
            return
        traits = self._traits_of(large)
        for question, answers in self._traits_of(small).items():
            counts = traits.setdefault(question, {})
            for answer, count in answers.items():
                counts[answer] = counts.get(answer, 0) + count
        large.mentions += small.mentions
        self.of |= dict.fromkeys(small.mentions, large)

    def settle(self, mention: TaggedMention, certainty: float) -> None:
        """From now on the mention draws those that share a key with it to its entity."""
        for constraint, key in self._keys_of(mention) if certainty else ():
            bearers = self._bearers[constraint.name, key]
            bearer = next((other for other in bearers if self.of[other] is self.of[mention]), mention)
            bearers[bearer] = bearers.get(bearer, 0) + certainty

    def attractions(self, mention: TaggedMention) -> Iterator[tuple[str, TaggedMention, float]]:
        """Each constraint that draws the mention to the entity of another, with the log odds that it adds."""
        for constraint, key in self._keys_of(mention):
            bearers = self._bearers.get((constraint.name, key), {})
            total = max(1, sum(bearers.values()))
            for other, count in bearers.items():
                yield constraint.name, other, constraint.weight * count / total * total**constraint.growth

    def penalties(self, own: Entity, other: Entity) -> Iterator[tuple[str, float]]:
        """Each constraint that keeps two entities apart, with the log odds that it takes away."""
        few, many = sorted((self._traits_of(own), self._traits_of(other)), key=len)
        for question, ours in few.items():
            if theirs := many.get(question):
                constraint = self._by_name[question[0]]
                clashes = sum(
                    ours[one] * theirs[another] * clash
                    for one in ours
                    for another in theirs
                    if (clash := constraint.clash(self.of.get(one, one), self.of.get(another, another)))
                )
                if clashes:
                    pairs = sum(ours.values()) * sum(theirs.values())
                    yield constraint.name, constraint.weight * clashes / pairs * pairs**constraint.growth

    def _bind(self, name: str, key_of: Callable[[TaggedMention], Hashable | None]) -> None:
        latest: dict[Hashable, TaggedMention] = {}
        for mention in list(self.of):
            if (key := key_of(mention)) is not None:
                if earlier := latest.get(key):
                    self.bound_to[mention] = earlier, name
                    self.join(mention, earlier)
                latest[key] = mention

    def _keys_of(self, mention: TaggedMention) -> list[tuple[Constraint, Hashable]]:
        return [(own, key) for own, key_of in self._soft_keys if (key := key_of(mention)) is not None]

    def _traits_of(self, entity: Entity) -> _TraitCounts:
        if entity.traits is None:
            [mention] = entity.mentions
            entity.traits = {
                (name, question): {answer: 1}
                for name, traits_of in self._traits
                for question, answer in traits_of(mention)
            }
        return entity.traits
