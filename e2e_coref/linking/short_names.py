"""Finds the fuller name that a name stands for, once the whole document is known."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Set

from e2e_coref.linking.entities import Entity, differ
from gapcoref.data_prep.english import Name

_CLEAR_MAJORITY = 0.8
_MOST_FOR_EACH_FULL = 4


def titled_and_plain(owners: Mapping[Name, Entity]) -> Iterator[tuple[Entity, Entity]]:
    """Pairs such as "Mr. Jo Li" with "Jo Li". "Mrs. Jo Li" may be his wife."""
    for name, titled in owners.items():
        plain = owners.get(Name("", name.words))
        is_full = len(name.words) > 1 and name.title not in ("", "mrs")
        if plain and is_full and not differ(titled.gender, plain.gender):
            yield titled, plain


def short_and_full(
    owners: Mapping[Name, Entity], sentences: Mapping[Name, Set[int]]
) -> Iterator[tuple[Entity, Entity]]:
    """Pairs such as "Ann" or "Miss Li" with "Ann Li", where no other full name is a likely match.

    `sentences` are those in which each name stands.
    """
    bearers: dict[str, list[tuple[Name, Entity]]] = defaultdict(list)
    for name, entity in owners.items():
        if len(name.words) > 1 and "and" not in name.words:
            for word in {name.words[0], name.words[-1]}:
                bearers[word].append((name, entity))
    for short in dict.fromkeys(owners.values()):
        [(name, _)] = short.names.most_common(1)
        # "Mrs. Li" may be Ann Li's mother.
        if not short.gender or name.title == "mrs" or any(len(own.words) > 1 for own in short.names):
            continue
        matches = [pair for pair in bearers[name.words[0]] if not differ(short.gender, pair[1].gender)]
        if name.title:  # It goes with a surname, if there is one: "Miss Li of York" is no rival to "Ann Li".
            matches = [pair for pair in matches if pair[0].words[-1] == name.words[0]] or matches
        if name.title and any(full.title and _are_relatives(name, full, sentences) for full, _ in matches):
            continue
        counts = Counter[Entity]()
        for full, entity in matches:
            counts[entity] += entity.names[full]
        for entity, count in counts.most_common(1):
            if count >= _CLEAR_MAJORITY * counts.total():
                yield short, entity


def _are_relatives(short: Name, full: Name, sentences: Mapping[Name, Set[int]]) -> bool:
    """Whether "Mr. Jo Li" is named so to tell him from "Mr. Li": beside him, or only now and then."""
    own, other = sentences[short], sentences[full] | sentences.get(Name("", full.words), set())
    return short.title != full.title or bool(own & other) or len(own) > _MOST_FOR_EACH_FULL * len(other)
