"""A document's entities as decoding builds them, and what keeps two of them apart."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from e2e_coref.linking.names import Namesakes
from e2e_coref.linking.rules import Rules
from gapcoref.data_prep.documents import Span
from gapcoref.data_prep.english import TITLE_GENDERS, Name

_RULE_CONFIDENCE = 0.9
_LEAST_GENDERED = 0.05
_OTHER_GENDER = 0.002
"""What is left of a link between a "he" and a "she". One of them may itself have been linked wrongly."""


class Links(NamedTuple):
    """The ranker's beliefs about one span."""

    new: float
    antecedents: Mapping[Span, float]


@dataclass(eq=False)
class Entity:
    mentions: list[Span] = field(default_factory=list)
    names: Counter[Name] = field(default_factory=Counter)
    pronoun_genders: Counter[str] = field(default_factory=Counter)
    persons: dict[Hashable, str] = field(default_factory=dict)
    """What each voice calls it: "I", "we", "you" or "he or she"."""
    given: dict[str, Hashable] = field(default_factory=dict)
    """Who the input says it is: by "speaker", the label of its turns; by "alias", the group of its names."""
    absorbed_by: "Entity | None" = None

    @property
    def whole(self) -> "Entity":
        """Itself, or the entity that it has become part of."""
        return self.absorbed_by.whole if self.absorbed_by else self

    @property
    def title_gender(self) -> str | None:
        return next((TITLE_GENDERS[name.title] for name in self.names if name.title in TITLE_GENDERS), None)

    @property
    def gender(self) -> str | None:
        """None for a place or a thing, to which only a stray "he" or "she" is linked."""
        usual, count = max(self.pronoun_genders.items(), key=lambda item: item[1], default=(None, 0))
        return self.title_gender or (usual if count >= _LEAST_GENDERED * len(self.mentions) else None)

    def join(self, other: "Entity") -> None:
        """The larger takes in the smaller, so that a book's joins cost little."""
        small, large = sorted((self.whole, other.whole), key=lambda entity: len(entity.mentions))
        if small is not large:
            large.mentions += small.mentions
            large.names.update(small.names)
            large.pronoun_genders.update(small.pronoun_genders)
            large.given = small.given | large.given
            for voice, person in small.persons.items():
                large.persons.setdefault(voice, person)
            small.absorbed_by = large


class Entities(Mapping[Span, Entity]):
    """The entity of every span that the ranker has kept."""

    def __init__(self, rules: Rules, namesakes: Namesakes):
        self._rules, self._namesakes = rules, namesakes
        self._first: dict[Span, Entity] = {}
        self.confidence: dict[Span, float] = {}

    def __getitem__(self, span: Span) -> Entity:
        return self._first[span].whole

    def __contains__(self, span: object) -> bool:
        return span in self._first

    def __iter__(self) -> Iterator[Span]:
        return iter(self._first)

    def __len__(self) -> int:
        return len(self._first)

    def add(self, span: Span, confidence: float) -> Entity:
        self._first[span], self.confidence[span] = Entity([span]), confidence
        return self._first[span]

    def join(self, span: Span, entity: Entity, confidence: float = _RULE_CONFIDENCE) -> None:
        self[span].join(entity)
        self.confidence[span] = min(1.0, confidence)

    def join_by_rule(self, span: Span, entity: Entity, links: Links) -> None:
        """Surer than a rule alone, if the ranker agrees. An entity's first mention is surely new."""
        agreeing = sum(belief for other, belief in links.antecedents.items() if self[other] is entity.whole)
        self.join(span, entity, max(agreeing, _RULE_CONFIDENCE) if entity.whole.mentions else 1.0)

    def link(self, span: Span, links: Links) -> bool:
        """Joins the entity whose mentions together hold most of the belief, of those that it can be."""
        if links.new >= 0.5:
            return False
        own, beliefs = self[span], defaultdict[Entity, float](float)
        for antecedent, belief in links.antecedents.items():
            beliefs[self[antecedent]] += belief
        fitted = {
            other: belief * self.fit(own, other) for other, belief in beliefs.items() if other is not own
        }
        # A pronoun needs an antecedent, so it takes the next best. A name that is refused one needs none.
        new = links.new + (sum(beliefs[other] - left for other, left in fitted.items()) if own.names else 0)
        best, total = max(fitted, key=fitted.__getitem__, default=None), new + sum(fitted.values())
        if best and fitted[best] > new:
            self.join(span, best, fitted[best] / total)
            return True
        if len(own.mentions) == 1:
            self.confidence[span] = new / total if total else 1.0
        return False

    def fit(self, new: Entity, old: Entity) -> float:
        """How much of a belief that they are one remains: 0 if they cannot be, 1 if nothing is against it."""
        rules = self._rules
        if self.are_two(new, old) or (rules.names and self._namesakes.are_two(new.names, old.names)):
            return 0
        if rules.genders and differ(new.gender, old.gender):
            return 0 if new.title_gender or old.title_gender else _OTHER_GENDER
        return 1

    def are_two(self, one: Entity, other: Entity) -> bool:
        """By what the input says, and by what one voice calls them."""
        return _disagree(one.given, other.given) or (
            self._rules.persons and _disagree(one.persons, other.persons)
        )


def differ(one: str | None, other: str | None) -> bool:
    return bool(one and other) and one != other


def _disagree(one: Mapping, other: Mapping) -> bool:
    few, many = sorted((one, other), key=len)
    return any(many.get(key, value) != value for key, value in few.items())
