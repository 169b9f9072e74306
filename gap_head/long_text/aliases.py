"""Finds, once a whole document is read, the people whom it calls by part of their name."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from gap_head.long_text.entity import Entity, differ
from gap_head.names import Name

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
