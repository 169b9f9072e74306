"""A GAP row, and a system's answer to one."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Self

from gapcoref.data_prep.english.words import FEMININE, MASCULINE

Gender = Literal["masculine", "feminine", "other"]


class TextSpan(NamedTuple):
    """Code points of a text; the end is exclusive."""

    start: int
    end: int

    def contains(self, other: "TextSpan") -> bool:
        return self.start <= other.start and other.end <= self.end


@dataclass(frozen=True)
class GapExample:
    id: str
    text: str
    pronoun: TextSpan
    a: TextSpan
    b: TextSpan
    labels: tuple[bool, bool] | None = None
    """Whether the pronoun refers to A, and to B; None in an unlabelled file."""
    columns: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)
    """Every cell of the row, by its header as the file spells it."""

    def text_of(self, span: TextSpan) -> str:
        return self.text[span.start : span.end]

    @property
    def gender(self) -> Gender:
        pronoun = self.text_of(self.pronoun).lower()
        return "masculine" if pronoun in MASCULINE else "feminine" if pronoun in FEMININE else "other"


@dataclass(frozen=True)
class GapAnswer:
    id: str
    labels: tuple[bool, bool]
    probabilities: tuple[float, float, float] | None = None
    """Of A, B and neither, where the system gives them."""

    @classmethod
    def from_probabilities(cls, id: str, probabilities: tuple[float, float, float]) -> Self:
        """The largest probability decides; of equals, the first."""
        best = probabilities.index(max(probabilities))
        return cls(id, (best == 0, best == 1), probabilities)

    @classmethod
    def from_clusters(cls, example: GapExample, clusters: Iterable[Iterable[TextSpan]]) -> Self:
        """The detected rule: a name is TRUE if a mention in the pronoun's cluster contains it or is in it."""
        mentions = next((cluster for cluster in map(list, clusters) if example.pronoun in cluster), [])
        a, b = (
            any(mention.contains(name) or name.contains(mention) for mention in mentions)
            for name in (example.a, example.b)
        )
        return cls(example.id, (a, b))
