"""What `resolve` returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from gapcoref.data_prep.errors import InputError
from gapcoref.data_prep.layout.blocks import Turn
from gapcoref.resolving import display
from gapcoref.resolving.limits import REWRITE_THRESHOLD
from gapcoref.resolving.mentions import Cluster, Mention
from gapcoref.resolving.passages import Passage
from gapcoref.resolving.quotes import Quote
from gapcoref.rewriting.cutting import cut
from gapcoref.rewriting.edits import Edit, edited
from gapcoref.rewriting.rewriter import Rewriter
from gapcoref.rewriting.standalone import Chunk, chunk_of


@dataclass(frozen=True)
class Resolution:
    """A text and its clusters, in the order of their first mentions."""

    text: str
    clusters: tuple[Cluster, ...]
    _passage: Passage = field(repr=False, hash=False)
    _common_words: frozenset[str] = field(default=frozenset(), repr=False)
    """Capitalised first words of mentions that English mostly writes in lower case."""
    quotes: tuple[Quote, ...] = ()
    """In the order of their opening marks; one may lie inside another."""

    @property
    def words(self) -> tuple[str, ...]:
        """What a mention's `word_start` and `word_end` count."""
        return self._passage.words

    @property
    def fields(self) -> Mapping[str, Any]:
        """The record that was given, with its id and any other fields; empty for a plain text."""
        return self._passage.fields

    @property
    def turns(self) -> tuple[Turn, ...]:
        """Those that were given, or those of a transcript."""
        return self._passage.turns or self._passage.layout.turns

    def prose(self, part: Mention | Quote | Turn) -> str:
        """Its words on one line, without any markup: "the Falcon" for "the [Falcon"."""
        return self._passage.prose(part.start, part.end)

    def mention_at(self, offset: int) -> Mention | None:
        """The shortest mention that holds the character at `offset`."""
        return self._at(offset)[0]

    def cluster_at(self, offset: int) -> Cluster | None:
        """The cluster of `mention_at(offset)`."""
        return self._at(offset)[1]

    def edits(
        self, *, threshold: float = REWRITE_THRESHOLD, phrases: bool = False, speakers: bool = False
    ) -> tuple[Edit, ...]:
        """The changes that `rewrite` makes, in order."""
        return self._rewriter(speakers).edits(threshold, phrases=phrases)

    def rewrite(
        self, *, threshold: float = REWRITE_THRESHOLD, phrases: bool = False, speakers: bool = False
    ) -> str:
        """The text with third-person pronouns replaced by what they stand for.

        Args:
            threshold: The least confidence of an edit.
            phrases: Also replace "the company" by its name.
            speakers: Also replace "I" by the speaker of its turn or quotation.
        """
        return edited(self.text, self.edits(threshold=threshold, phrases=phrases, speakers=speakers))

    def rewritten_turns(
        self, *, threshold: float = REWRITE_THRESHOLD, phrases: bool = False, speakers: bool = False
    ) -> tuple[str, ...]:
        """The text of each turn of a conversation, as `rewrite` has it."""
        if not (turns := self.turns) and self.text:
            raise InputError("this text has no turns; give a list of turns or messages, or a transcript")
        edits = self.edits(threshold=threshold, phrases=phrases, speakers=speakers)
        return tuple(edited(self.text, edits, start, end) for _, start, end in turns)

    def standalone(
        self, start: int, end: int, *, threshold: float = REWRITE_THRESHOLD, speakers: bool = False
    ) -> str:
        """`text[start:end]`, with each entity named at its first mention there."""
        return chunk_of(self._rewriter(speakers), start, end, threshold).text

    def chunks(
        self, words: int, *, threshold: float = REWRITE_THRESHOLD, speakers: bool = False
    ) -> tuple[Chunk, ...]:
        """The text in `standalone` passages of up to so many words."""
        rewriter = self._rewriter(speakers)
        return tuple(chunk_of(rewriter, start, end, threshold) for start, end in cut(self._passage, words))

    def to_json(
        self,
        *,
        rewrite: bool = False,
        threshold: float = REWRITE_THRESHOLD,
        phrases: bool = False,
        speakers: bool = False,
        chunks: int | None = None,
    ) -> dict[str, Any]:
        """The record's fields, `text`, `clusters` and `quotes`; if asked, `rewritten`, `edits`, `chunks`."""
        data = {**self.fields, "text": self.text, "clusters": [c.to_json() for c in self.clusters]}
        data["quotes"] = [quote.to_json() for quote in self.quotes]
        edits = self.edits(threshold=threshold, phrases=phrases, speakers=speakers) if rewrite else ()
        if chunks is not None:
            data["chunks"] = [
                c.to_json() for c in self.chunks(chunks, threshold=threshold, speakers=speakers)
            ]
        if rewrite:
            data |= {"rewritten": edited(self.text, edits), "edits": [edit.to_json() for edit in edits]}
        if turns := self._passage.turns:
            name = self._passage.turns_field
            data[name] = [
                {**given, "text_start": start}
                | ({"rewritten": edited(self.text, edits, start, end)} if rewrite else {})
                for given, (_, start, end) in zip(data[name], turns, strict=True)
            ]
        return data

    def __str__(self) -> str:
        return display.for_terminal(self._passage, self.clusters, colour=False)

    def _repr_html_(self) -> str:
        return display.for_notebook(self._passage, self.clusters)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_rewriters"}

    def _rewriter(self, speakers: bool) -> Rewriter:
        """Kept, so that many calls of `standalone` cost no more than one of `rewrite`."""
        if speakers not in self._rewriters:
            parts = self._passage, self.clusters, self.quotes, self._common_words
            self._rewriters[speakers] = Rewriter(*parts, speakers=speakers)
        return self._rewriters[speakers]

    @cached_property
    def _rewriters(self) -> dict[bool, Rewriter]:
        return {}

    def _at(self, offset: int) -> tuple[Mention, Cluster] | tuple[None, None]:
        return self._by_offset.get(offset, (None, None))

    @cached_property
    def _by_offset(self) -> dict[int, tuple[Mention, Cluster]]:
        pairs = [(mention, cluster) for cluster in self.clusters for mention in cluster]
        pairs.sort(key=lambda pair: pair[0].start - pair[0].end)
        return {offset: pair for pair in pairs for offset in range(pair[0].start, pair[0].end)}
