"""The entities of a long document, which grow block by block.

Over a whole book a rare wrong link would in the end join everyone, so names overrule the ranker: one name
is one entity, and an entity takes a new name only if it fits those that it has.
"""

from collections import defaultdict
from collections.abc import Container, Mapping

from data_prep.documents import Span
from data_prep.pronouns import FEMININE, MASCULINE
from e2e_coref.decoding import Decoded
from gap_head.long_text.aliases import aliases
from gap_head.long_text.entity import Entity, differ
from gap_head.names import Name, NameFinder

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
