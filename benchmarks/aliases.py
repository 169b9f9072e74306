"""Whether the names of each main character end in one entity, on whole novels from raw text.

The main characters are the major and intermediate ones of the Project Dialogism Novel Corpus. B³ is given
over all uses of their aliases, and over the aliases themselves, each in the entity that has most of its uses.
"""

import argparse
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

import gapcoref
from gapcoref.data_prep.corpora.pdnc import Novel, load_novels

Offsets = tuple[int, int]


def uses_of_aliases(novel: Novel) -> Iterator[tuple[Offsets, str, str]]:
    """Each with its alias and character. It ends in a capitalised word, and is not in a longer name."""
    owners = defaultdict(set)
    for character in novel.characters:
        for alias in character.aliases:
            owners[alias.lower().removeprefix("the ")].add(character)
    longest_first = (
        re.escape(alias).replace(r"\ ", r"\s+") for alias in sorted(owners, key=len, reverse=True)
    )
    pattern = (
        rf"(?<![A-Z][a-z]\.\s)(?<![A-Z][a-z]{{2}}\.\s)\b(?i:{'|'.join(longest_first)})\b(?!\s[A-Z][a-z])"
    )
    for use in re.finditer(pattern, novel.text):
        character, *others = owners[alias := " ".join(use[0].lower().split())]
        if character.category != "minor" and not others and use[0].split()[-1][0].isupper():
            yield use.span(), alias, character.name


def b_cubed(items: Iterable[tuple[object, object]]) -> float:
    """The F1 of items that are each a true and a predicted entity."""
    both = Counter(items)
    key, response = (Counter(pair[side] for pair in both.elements()) for side in (0, 1))
    recall = sum(count**2 / key[true] for (true, _), count in both.items()) / both.total()
    precision = sum(count**2 / response[found] for (_, found), count in both.items()) / both.total()
    return 200 * recall * precision / (recall + precision)


def scores(novel: Novel, result: gapcoref.Resolution) -> tuple[float, float]:
    """By uses, and by aliases. A use that is in no mention of its own is an entity by itself."""
    found = defaultdict(list)
    for (start, end), alias, character in uses_of_aliases(novel):
        mention, cluster = result.mention_at(end - 1), result.cluster_at(end - 1)
        is_its_own = mention and start <= mention.head_start < end
        found[character, alias].append(cluster.main if cluster and is_its_own else start)
    return (
        b_cubed((character, entity) for (character, _), entities in found.items() for entity in entities),
        b_cubed((character, Counter(own).most_common(1)[0][0]) for (character, _), own in found.items()),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", nargs="?", default="pdnc:dev")
    parser.add_argument("--model", default="base")
    arguments = parser.parse_args()
    resolver = gapcoref.load(arguments.model)
    for novel in load_novels(arguments.dataset):
        by_uses, by_aliases = scores(novel, resolver.resolve(novel.text))
        print(f"{novel.name:24} B³ by uses {by_uses:.1f}, by aliases {by_aliases:.1f}", flush=True)


if __name__ == "__main__":
    main()
