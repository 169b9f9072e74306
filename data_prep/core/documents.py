"""A tokenised document with its entities, and the spacing of its words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Any, Self

from gapcoref.data_prep.utilities.errors import InputError

Span = tuple[int, int]
"""The first and the last word of a mention, counted from the start of the document. Ends are inclusive."""

SpanCluster = tuple[Span, ...]

SCHEMES = ("ontonotes", "litbank")
"""Annotation schemes. `ontonotes`: any kind of entity, no singletons. `litbank`: six kinds, singletons."""
_CLITICS = {"'s", "n't", "'re", "'ve", "'ll", "'d", "'m"}
_JOINS_LEFT = {*",.;:!?)]}%”’-/", "''", "...", *_CLITICS, *(clitic.replace("'", "’") for clitic in _CLITICS)}
_JOINS_RIGHT = {*"([{$£“‘`-/", "``"}
_ENDS_A_QUOTE = {*",.!?;"}


@dataclass(frozen=True)
class Document:
    name: str
    sentences: tuple[tuple[str, ...], ...]
    clusters: tuple[SpanCluster, ...] = ()
    part: int = 0
    genre: str = ""
    speakers: tuple[str, ...] | None = None
    """One a word, "" where unknown; None if the file names no speakers."""
    space_after: tuple[bool, ...] | None = None
    """One a word; None if the file does not record the original spacing."""
    source: Any = field(default=None, compare=False, repr=False)
    """What the reader kept of the file, so that a writer can give back its other columns."""
    heads: Mapping[Span, int] | None = field(default=None, compare=False, repr=False)
    """The head word of each mention for which the file states one."""
    parents: tuple[int | None, ...] | None = field(default=None, compare=False, repr=False)
    """Each word's parent in the dependency tree: -1 for a root, None in a sentence that has no tree."""
    is_named: bool = field(default=True, compare=False, repr=False)
    """False if `name` only says where in which file the document stands."""
    paragraph_starts: tuple[int, ...] | None = field(default=None, compare=False, repr=False)
    """The first word of each paragraph, heading, list item, cell and turn; None if they are not known."""
    speaker_names: tuple[Span, ...] = field(default=(), compare=False, repr=False)
    """The words that name the speaker at the start of each turn of a transcript: "Ada" in "Ada: Hi"."""

    @cached_property
    def words(self) -> tuple[str, ...]:
        return tuple(chain.from_iterable(self.sentences))

    @cached_property
    def has_words(self) -> bool:
        """False if the file has no word column, or masks every word."""
        return any(word not in ("", "_", "-", "[WORD]") for word in self.words)

    @property
    def key(self) -> str:
        """What tells this document from the others in its corpus."""
        return f"{self.name}_{self.part}" if self.part else self.name

    def text_of(self, span: Span) -> str:
        return " ".join(self.words[span[0] : span[1] + 1])

    def with_clusters(self, clusters: tuple[SpanCluster, ...]) -> Self:
        return replace(self, clusters=clusters, heads=None)

    def check_mentions(self) -> None:
        """Refuses a mention that does not lie within the words."""
        length = len(self.words)
        for start, end in chain(*self.clusters):
            if not 0 <= start <= end < length:
                raise InputError(f"document {self.key!r} has {length} words, and no mention at {start, end}")


def spaces_after(document: Document) -> tuple[bool, ...]:
    """As recorded, or else as English would have it."""
    if document.space_after is not None:
        return document.space_after
    return tuple(space for sentence in document.sentences for space in _guess_spaces(sentence))


def _guess_spaces(words: Sequence[str]) -> list[bool]:
    spaces = [True] * len(words)
    open_quotes: set[str] = set()
    for index, word in enumerate(words):
        joins_left, joins_right = word.lower() in _JOINS_LEFT, word in _JOINS_RIGHT
        if word in ('"', "'"):
            before, after = words[index - 1] if index else "", "".join(words[index + 1 : index + 2])
            joins_left = bool(before) and (
                word in open_quotes
                or not after
                or (word == "'" and before.endswith("s"))
                or (before in _ENDS_A_QUOTE and not after[0].isupper())
            )
            joins_right = not joins_left
            (open_quotes.add if joins_right else open_quotes.discard)(word)
        if joins_left and index:
            spaces[index - 1] = False
        if joins_right and index + 1 < len(words):
            spaces[index] = False
    return spaces
