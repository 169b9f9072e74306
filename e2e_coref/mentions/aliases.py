"""Finds where a document uses the names that a user has said are one."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import pairwise

from e2e_coref.tagging.tagged_words import TaggedWords
from gapcoref.data_prep.core.documents import Span
from gapcoref.data_prep.english.words import FUNCTION_WORDS, TITLES, WEEKDAYS, plain_form
from gapcoref.data_prep.text.tokenising import tokenise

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

    def titles_in(self, text: TaggedWords) -> dict[str, set[str]]:
        """The titles that stand before each word, anywhere in the document."""
        titles: dict[str, set[str]] = defaultdict(set)
        for before, word in pairwise(map(_folded, text.words) if self._by_first_word else ()):
            titles[word] |= {before} & TITLES
        return titles

    def uses(
        self, text: TaggedWords, words: range, titles: Mapping[str, set[str]]
    ) -> Iterator[tuple[Span, int]]:
        """Each with its group's number. "Emma" is not used in "Emma Smith", nor "Will" in "will"."""
        stop = words.start
        for first in words if self._by_first_word else ():
            word = _folded(text.words[first])
            for own, group, has_capital in self._by_first_word.get(word, ()) if first >= stop else ():
                last = first + len(own) - 1
                if last not in words or tuple(map(_folded, text.words[first : last + 1])) != own:
                    continue
                # "Darcy" is "Mr. Darcy", unless there is a "Miss Darcy" too.
                start = first - (first > stop and titles[word] == {_folded(text.words[first - 1])})
                if not has_capital or _is_whole_name((start, last), text):
                    yield (start, last), group
                    stop = last + 1
                    break


def _is_whole_name(span: Span, text: TaggedWords) -> bool:
    """Whether the words have a capital, and are not part of a longer name."""
    first, last = span

    def is_part(at: int) -> bool:
        return at in text.sentence(first) and text.is_proper(at) and text.lower[at] not in WEEKDAYS

    # "Who" is not the WHO, and "It" is not IT.
    is_common = first == last and text.lower[first] in FUNCTION_WORDS and not text.words[first].isupper()
    if is_common and not text.is_proper(first):
        return False
    goes_on = (is_part(first - 1) and _folded(text.words[first]) not in TITLES) or is_part(last + 1)
    return not goes_on and text.words[first : last + 1] != text.lower[first : last + 1]


NO_ALIASES = Aliases()


def _folded(word: str) -> str:
    return plain_form(word).casefold().rstrip(".") or "."
