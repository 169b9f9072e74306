"""The entities of a long document, which grow block by block.

Over a whole book a rare wrong link would in the end join everyone, so names overrule the ranker: one name
is one entity, and an entity takes a new name only if it fits those that it has.
"""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass, field

from e2e_coref.decoding import Decoded
from gapcoref.data_prep.documents import Span
from gapcoref.data_prep.english import FEMININE, MASCULINE, TITLE_GENDERS, Name, NameFinder

_SETTLED = 5
"""An entity that was named this often takes no longer name: "Mr. John Li" is then not "Mr. Li"."""
_LEAST_GENDERED = 0.05


@dataclass(eq=False)
class Entity:
    mentions: list[Span] = field(default_factory=list)
    names: Counter[Name] = field(default_factory=Counter)
    pronoun_genders: Counter[str] = field(default_factory=Counter)

    @property
    def title_gender(self) -> str | None:
        return next((TITLE_GENDERS[name.title] for name in self.names if name.title in TITLE_GENDERS), None)

    @property
    def gender(self) -> str | None:
        """None for a place or a thing, to which only a stray "he" or "she" is linked."""
        usual, count = max(self.pronoun_genders.items(), key=lambda item: item[1], default=(None, 0))
        return self.title_gender or (usual if count >= _LEAST_GENDERED * len(self.mentions) else None)

    def takes(self, name: Name) -> bool:
        if differ(TITLE_GENDERS.get(name.title), self.gender):
            return False
        if any(_clash(name, own) for own in self.names):
            return False
        return not self.names or any(
            _shortens(name, own) or (self.names.total() < _SETTLED and _shortens(own, name))
            for own in self.names
        )


def differ(one: str | None, other: str | None) -> bool:
    return bool(one and other) and one != other


def _shortens(short: Name, full: Name) -> bool:
    initials = "".join(word[:1] for word in full.words if word not in ("of", "and", "for", "the"))
    return set(short.words) <= set(full.words) or "".join(short.words).replace(".", "") == initials


def _clash(one: Name, other: Name) -> bool:
    if {one.title, other.title} == {"miss", "mrs"} or ("and" in one.words) != ("and" in other.words):
        return True
    both_full = min(len(one.words), len(other.words)) > 1
    return both_full and not (_shortens(one, other) or _shortens(other, one))


_CLEAR_MAJORITY = 0.8


def aliases(owners: Mapping[Name, Entity]) -> Iterator[tuple[Entity, Entity]]:
    """Pairs such as "Ann" or "Miss Li" with "Ann Li", where no other full name is a likely match."""
    bearers: dict[str, list[tuple[Name, Entity]]] = defaultdict(list)
    for name, entity in owners.items():
        if len(name.words) > 1 and "and" not in name.words:
            for word in {name.words[0], name.words[-1]}:
                bearers[word].append((name, entity))
    for short in dict.fromkeys(owners.values()):
        [(name, _)] = short.names.most_common(1)
        if not short.gender or any(len(own.words) > 1 for own in short.names):
            continue
        matches = [pair for pair in bearers[name.words[0]] if not differ(short.gender, pair[1].gender)]
        # Relatives share a surname: "Mrs. Li" may be Ann Li's mother, and "Mr. Li" the brother of Mr. Jo Li.
        if name.title and (name.title == "mrs" or any(full.title for full, _ in matches)):
            continue
        counts = Counter[Entity]()
        for full, entity in matches:
            counts[entity] += entity.names[full]
        for entity, count in counts.most_common(1):
            if count >= _CLEAR_MAJORITY * counts.total():
                yield short, entity


_RULE_CONFIDENCE = 0.9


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
            if (entity.takes(name) if name else not differ(gender, entity.title_gender))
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
        fuller = dict(aliases(self._owners))
        mentions: dict[Entity, list[Span]] = defaultdict(list)
        for span, entity in self.of.items():
            mentions[fuller.get(entity, entity)].append(span)
        clusters = tuple(tuple(spans) for spans in mentions.values() if spans[1:] or spans[0] in singletons)
        return Decoded(clusters, {span: self._confidence[span] for cluster in clusters for span in cluster})
