"""Which of a document's names can be one entity's."""

from collections import Counter
from collections.abc import Iterable

from gapcoref.data_prep.documents import Span
from gapcoref.data_prep.english import Name, NameFinder

_SETTLED = 5
"""An entity that was named this often takes no longer name: "Mr. John Li" is then not "Mr. Li"."""
_UNLETTERED = ("of", "and", "for", "the", "on", "in", "&", "-", "'s")


class Namesakes:
    def __init__(self, finder: NameFinder):
        self._finder = finder
        self._counts = Counter(word.lower().rstrip(".") for word in finder.words if word != word.lower())
        self._spelled_out = {
            finder.words[at]: name for at in finder.abbreviations if (name := self._before(at)) is not None
        }
        self.explained = set(self._spelled_out.values())
        """The names that have an abbreviation."""

    def name(self, span: Span) -> Name | None:
        """An abbreviation that the text explains is the name that it stands for."""
        name = self._finder.name(span)
        short = self._finder.words[self._finder.without_possessive(span)[1]]
        return self._spelled_out.get(short, name) if name and len(name.words) == 1 else name

    def _before(self, bracketed: int) -> Name | None:
        """The name in "World Health Organization (WHO)"."""
        short, last = self._finder.words[bracketed].lower().replace(".", ""), bracketed - 2
        firsts = range(last - 1, max(-1, last - 2 * len(short)), -1)
        names = (self._finder.name((first, last)) for first in firsts)
        return next((name for name in names if name and _initials(name) == short), None)

    def are_two(self, new: Counter[Name], old: Counter[Name]) -> bool:
        """Whether the names of two entities overrule a link between them.

        A name that comes often does: it is one entity, so a wrong link would join all its mentions. Between
        rare names the ranker knows better, as with a maiden name or a pen name.
        """
        if not (new and old) or max(old.total(), self._uses(new)) < _SETTLED:
            return False
        pairs = [(name, own) for name in new for own in old]
        grows = old.total() < _SETTLED
        return any(_clash(*pair) for pair in pairs) or not any(
            _shortens(name, own) or (grows and _shortens(own, name)) for name, own in pairs
        )

    def _uses(self, names: Iterable[Name]) -> int:
        return max(min(self._counts[word] or _SETTLED for word in name.words) for name in names)


def _initials(name: Name) -> str:
    return "".join(word[:1] for word in name.words if word not in _UNLETTERED)


def _shortens(short: Name, full: Name) -> bool:
    return set(short.words) <= set(full.words) or "".join(short.words).replace(".", "") == _initials(full)


def _clash(one: Name, other: Name) -> bool:
    if {one.title, other.title} == {"miss", "mrs"} or ("and" in one.words) != ("and" in other.words):
        return True
    both_full = min(len(one.words), len(other.words)) > 1
    return both_full and not (_shortens(one, other) or _shortens(other, one))
