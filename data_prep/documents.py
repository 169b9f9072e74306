"""A tokenised document with its entities."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Any, Self

Span = tuple[int, int]
"""The first and the last word of a mention, counted from the start of the document. Ends are inclusive."""

Cluster = tuple[Span, ...]

SCHEMES = ("ontonotes", "litbank")
"""Annotation schemes. `ontonotes`: any kind of entity, no singletons. `litbank`: six kinds, singletons."""


@dataclass(frozen=True)
class Document:
    name: str
    sentences: tuple[tuple[str, ...], ...]
    clusters: tuple[Cluster, ...] = ()
    part: int = 0
    genre: str = ""
    speakers: tuple[str, ...] | None = None
    """One a word, "" where unknown; None if the file names no speakers."""
    space_after: tuple[bool, ...] | None = None
    """One a word; None if the file does not record the original spacing."""
    source: Any = field(default=None, compare=False, repr=False)
    """What the reader kept of the file, so that a writer can give back its other columns."""

    @cached_property
    def words(self) -> tuple[str, ...]:
        return tuple(chain.from_iterable(self.sentences))

    @property
    def has_words(self) -> bool:
        """False if the file has no word column, or masks every word."""
        return any(word not in ("", "_", "-", "[WORD]") for word in self.words)

    @property
    def key(self) -> str:
        """What tells this document from the others in its corpus."""
        return f"{self.name}_{self.part}" if self.part else self.name

    def text_of(self, span: Span) -> str:
        return " ".join(self.words[span[0] : span[1] + 1])

    def with_clusters(self, clusters: tuple[Cluster, ...]) -> Self:
        return replace(self, clusters=clusters)
