"""The entities of a long document, which grow block by block.

Over a whole book a rare wrong link would in the end join everyone, so names overrule the ranker: one name
is one entity, and an entity takes a new name only if it fits those that it has.
"""

from collections import Counter
from collections.abc import Container, Mapping
from dataclasses import dataclass, field

from data_prep.documents import Span
from data_prep.pronouns import FEMININE, MASCULINE
from e2e_coref.decoding import Decoded
from gap_head.names import TITLE_GENDERS, Name, NameFinder

_SETTLED = 5
"""An entity that was named this often takes no longer name: "Mr. John Li" is then not "Mr. Li"."""
_RULE_CONFIDENCE = 0.9


@dataclass(eq=False)
class Entity:
    mentions: list[Span] = field(default_factory=list)
    names: Counter[Name] = field(default_factory=Counter)
    pronoun_genders: Counter[str] = field(default_factory=Counter)

    @property
    def title_gender(self) -> str | None:
        return next((TITLE_GENDERS[name.title] for name in self.names if name.title in TITLE_GENDERS), None)

    def takes(self, name: Name) -> bool:
        usual_gender = next((gender for gender, _ in self.pronoun_genders.most_common(1)), None)
        if _differ(TITLE_GENDERS.get(name.title), self.title_gender or usual_gender):
            return False
        if any(_clash(name, own) for own in self.names):
            return False
        return not self.names or any(
            _shortens(name, own) or (self.names.total() < _SETTLED and _shortens(own, name))
            for own in self.names
        )


def _differ(one: str | None, other: str | None) -> bool:
    return bool(one and other) and one != other


def _shortens(short: Name, full: Name) -> bool:
    initials = "".join(word[:1] for word in full.words if word not in ("of", "and", "for", "the"))
    return set(short.words) <= set(full.words) or "".join(short.words).replace(".", "") == initials


def _clash(one: Name, other: Name) -> bool:
    if {one.title, other.title} == {"miss", "mrs"} or ("and" in one.words) != ("and" in other.words):
        return True
    both_full = min(len(one.words), len(other.words)) > 1
    return both_full and not (_shortens(one, other) or _shortens(other, one))


class Entities:
    def __init__(self, names: NameFinder):
        self._names = names
        self.of: dict[Span, Entity] = {}
        """Of every span that the ranker has kept, since a later block may link to it."""
        self._owners: dict[Name, Entity] = {}
        self._confidence: dict[Span, float] = {}

    def add(self, span: Span, beliefs: Mapping[Entity, float], *, new: float, is_mention: bool) -> None:
        """`beliefs` are the ranker's in the entities that it linked the span to, and `new` in none."""
        name = self._names.name(span)
        word = self._names.words[span[0]].lower() if span[0] == span[1] else ""
        gender = "masculine" if word in MASCULINE else "feminine" if word in FEMININE else None
        if name in self._owners and is_mention:
            entity = self._owners[name]
            confidence = max(beliefs.get(entity, 0), _RULE_CONFIDENCE)
        elif fitting := [
            entity
            for entity in beliefs
            if (entity.takes(name) if name else not _differ(gender, entity.title_gender))
        ]:
            entity = max(fitting, key=beliefs.__getitem__)
            confidence = beliefs[entity]
        else:
            entity, confidence = Entity(), new + sum(beliefs.values())
        entity.mentions.append(span)
        self.of[span], self._confidence[span] = entity, min(1.0, confidence)
        if gender:
            entity.pronoun_genders[gender] += 1
        if name:
            entity.names[name] += 1
            if is_mention:
                self._owners.setdefault(name, entity)

    def decoded(self, singletons: Container[Span]) -> Decoded:
        """An entity of one mention is kept only if that is among `singletons`."""
        clusters = tuple(
            tuple(entity.mentions)
            for entity in dict.fromkeys(self.of.values())
            if len(entity.mentions) > 1 or entity.mentions[0] in singletons
        )
        return Decoded(clusters, {span: self._confidence[span] for cluster in clusters for span in cluster})
