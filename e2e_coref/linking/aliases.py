"""Finds where a document uses the names that a user has said are one."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from gapcoref.data_prep.documents import Span
from gapcoref.data_prep.english import TITLES, NameFinder, plain_form
from gapcoref.data_prep.tokenising import tokenise

Groups = tuple[tuple[str, ...], ...]
"""Each holds the names of one entity."""


def spelling(name: str) -> tuple[str, ...]:
    return tuple(_folded(word) for word in tokenise(name).document.words)


class Aliases:
    def __init__(self, groups: Groups = ()):
        self._by_first_word: dict[str, list[tuple[tuple[str, ...], int, bool]]] = defaultdict(list)
        named = [
            (spelling(name), n, name != name.lower()) for n, group in enumerate(groups) for name in group
        ]
        for entry in sorted(named, key=lambda entry: -len(entry[0])):
            self._by_first_word[entry[0][0]].append(entry)

    def group_of(self, name: str) -> int | None:
        words = spelling(name) if self._by_first_word else ()
        entries = self._by_first_word.get(words[0], ()) if words else ()
        return next((group for own, group, _ in entries if own == words), None)

    def uses(self, finder: NameFinder) -> Iterator[tuple[Span, int]]:
        """Each with its group's number. "Emma" is not used in "Emma Smith", nor "Will" in "will"."""
        words, stop = list(map(_folded, finder.words)) if self._by_first_word else [], 0
        titles: dict[str, set[str]] = defaultdict(set)
        for before, word in pairwise(words):
            titles[word] |= {before} & TITLES
        for first, word in enumerate(words):
            # "Darcy" is "Mr. Darcy", unless there is a "Miss Darcy" too.
            start = first - (first > stop and titles[word] == {words[first - 1]})
            for own, group, has_capital in self._by_first_word.get(word, ()) if first >= stop else ():
                span = start, first + len(own) - 1
                if tuple(words[first : span[1] + 1]) == own and (
                    not has_capital or finder.is_whole_name(span)
                ):
                    yield span, group
                    stop = span[1] + 1
                    break


NO_ALIASES = Aliases()


def _folded(word: str) -> str:
    return plain_form(word).casefold().rstrip(".") or "."
