"""One entity of a long document, and the names that fit it."""

from collections import Counter
from dataclasses import dataclass, field

from data_prep.documents import Span
from gap_head.names import TITLE_GENDERS, Name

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
