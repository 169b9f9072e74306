"""The result of resolving a text, and the ways to rewrite, store and show it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from gapcoref.data_prep.text.blocks import Turn
from gapcoref.data_prep.utilities.errors import InputError
from gapcoref.resolving import display
from gapcoref.resolving.mentions import Cluster, Mention
from gapcoref.resolving.passages import Passage, with_results
from gapcoref.resolving.quotes import Quote
from gapcoref.rewriting.annotations import Annotations
from gapcoref.rewriting.chunking import chunk_spans
from gapcoref.rewriting.confidence import REWRITE_THRESHOLD
from gapcoref.rewriting.decontextualization import Chunk, chunk_of
from gapcoref.rewriting.edits import Edit, edited
from gapcoref.rewriting.rewriter import Rewriter
from gapcoref.rewriting.tagged_text import TaggedText


@dataclass(frozen=True)
class Resolution:
    """A text with its coreference clusters and its quotations. It is immutable, and can be pickled.

    Attributes:
        text: The text, which all offsets count in code points.
        clusters: The entities, in the order of their first mentions.
        quotes: The quotations, in the order of their opening marks. One may lie inside another.

    Example:
        >>> result = gapcoref.load().resolve("Mary lost her keys.")
        >>> result.cluster_at(10).main.text
        'Mary'
    """

    text: str
    clusters: tuple[Cluster, ...]
    _passage: Passage = field(repr=False, hash=False)
    _annotations: Annotations = field(default_factory=Annotations, repr=False, compare=False)
    """What rewriting reads. Its mentions are equal only to themselves, so results do not compare it."""
    quotes: tuple[Quote, ...] = ()

    @property
    def words(self) -> tuple[str, ...]:
        """The words of the text, which a mention's `word_start` and `word_end` count."""
        return self._passage.words

    @property
    def fields(self) -> Mapping[str, Any]:
        """The record that was given, with its id and any other fields. It is empty for a plain text."""
        return self._passage.fields

    @property
    def turns(self) -> tuple[Turn, ...]:
        """The turns of a conversation that was given as a list or as a transcript."""
        return self._passage.turns or self._passage.layout.turns

    def prose(self, part: Mention | Quote | Turn) -> str:
        """Gives the words of a mention, quotation or turn on one line, without any markup."""
        return self._passage.prose(part.start, part.end)

    def mention_at(self, offset: int) -> Mention | None:
        """Gives the shortest mention that holds the character at `offset`, or None if none does."""
        return self._at(offset)[0]

    def cluster_at(self, offset: int) -> Cluster | None:
        """Gives the cluster of the shortest mention that holds the character at `offset`, or None."""
        return self._at(offset)[1]

    def edits(
        self, *, threshold: float = REWRITE_THRESHOLD, phrases: bool = False, speakers: bool = False
    ) -> tuple[Edit, ...]:
        """Lists the changes that `rewrite` makes with the same arguments, in the order of the text."""
        return self._rewriter(speakers).edits(threshold, phrases=phrases)

    def rewrite(
        self, *, threshold: float = REWRITE_THRESHOLD, phrases: bool = False, speakers: bool = False
    ) -> str:
        """Replaces third-person pronouns with what they stand for.

        Args:
            threshold: The least confidence of an edit.
            phrases: Also replace a description such as "the company" with its name.
            speakers: Also replace "I" with the speaker of its turn or quotation.

        Returns:
            The text with those replacements, and with verbs changed where they must agree.

        Example:
            >>> gapcoref.load().resolve("Mary lost her keys.").rewrite()
            "Mary lost Mary's keys."
        """
        return edited(self.text, self.edits(threshold=threshold, phrases=phrases, speakers=speakers))

    def rewritten_turns(
        self, *, threshold: float = REWRITE_THRESHOLD, phrases: bool = False, speakers: bool = False
    ) -> tuple[str, ...]:
        """Rewrites a conversation as `rewrite` does with the same arguments, and gives each turn's text.

        Raises:
            InputError: The text has no turns.

        Example:
            >>> said = "Who was Marie Curie?", "Did she win?"
            >>> chat = [{"role": "user", "content": text} for text in said]
            >>> gapcoref.load().resolve(chat).rewritten_turns()[-1]
            'Did Marie Curie win?'
        """
        if not (turns := self.turns) and self.text:
            raise InputError("this text has no turns; give a list of turns or messages, or a transcript")
        edits = self.edits(threshold=threshold, phrases=phrases, speakers=speakers)
        return tuple(edited(self.text, edits, start, end) for _, start, end in turns)

    def standalone(
        self, start: int, end: int, *, threshold: float = REWRITE_THRESHOLD, speakers: bool = False
    ) -> str:
        """Decontextualizes a passage, so that it can be read without the rest of the text.

        Args:
            start: The offset of the passage's first character.
            end: The offset just after its last character.
            threshold: The least confidence of an edit.
            speakers: Also replace "I" with the speaker of its turn or quotation.

        Returns:
            `text[start:end]`, with each entity named at its first mention there.

        Example:
            >>> gapcoref.load().resolve("Mary Smith has two sons. She is proud.").standalone(25, 38)
            'Mary Smith is proud.'
        """
        return chunk_of(self._rewriter(speakers), start, end, threshold).text

    def chunks(
        self, words: int, *, threshold: float = REWRITE_THRESHOLD, speakers: bool = False
    ) -> tuple[Chunk, ...]:
        """Cuts the text into passages, and decontextualizes each as `standalone` does.

        Args:
            words: The most words in a passage. A sentence, a table's row and a code block are never cut.
            threshold: The least confidence of an edit.
            speakers: Also replace "I" with the speaker of its turn or quotation.

        Returns:
            A `Chunk` for each passage, in order.

        Example:
            >>> result = gapcoref.load().resolve("Mary Smith has two sons. She is proud.")
            >>> [chunk.text for chunk in result.chunks(5)]
            ['Mary Smith has two sons.', 'Mary Smith is proud.']
        """
        rewriter = self._rewriter(speakers)
        spans = chunk_spans(self.text, self._passage.tokenised, self._passage.layout, words)
        return tuple(chunk_of(rewriter, start, end, threshold) for start, end in spans)

    def to_json(
        self,
        *,
        rewrite: bool = False,
        threshold: float = REWRITE_THRESHOLD,
        phrases: bool = False,
        speakers: bool = False,
        chunks: int | None = None,
    ) -> dict[str, Any]:
        """Gives the result in the form that `gapcoref resolve --json` prints.

        Args:
            rewrite: Also give `rewritten` and `edits`.
            threshold: The least confidence of an edit.
            phrases: Also replace a description such as "the company" with its name.
            speakers: Also replace "I" with the speaker of its turn or quotation.
            chunks: Also give `chunks`, of up to this many words each.

        Returns:
            A dict with the record's own fields, `text`, `clusters` and `quotes`.

        Example:
            >>> gapcoref.load().resolve("Mary lost her keys.").to_json(rewrite=True)["rewritten"]
            "Mary lost Mary's keys."
        """
        data: dict[str, Any] = {"text": self.text, "clusters": [c.to_json() for c in self.clusters]}
        data["quotes"] = [quote.to_json() for quote in self.quotes]
        edits = self.edits(threshold=threshold, phrases=phrases, speakers=speakers) if rewrite else ()
        if chunks is not None:
            data["chunks"] = [
                c.to_json() for c in self.chunks(chunks, threshold=threshold, speakers=speakers)
            ]
        if rewrite:
            data |= {"rewritten": edited(self.text, edits), "edits": [edit.to_json() for edit in edits]}
        data = with_results(self.fields, data)
        if turns := self._passage.turns:
            name = self._passage.turns_field
            data[name] = [
                with_results(
                    given,
                    {"text_start": start}
                    | ({"rewritten": edited(self.text, edits, start, end)} if rewrite else {}),
                )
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
        """Gives a cached rewriter, so that many calls of `standalone` cost no more than one of `rewrite`."""
        if speakers not in self._rewriters:
            text = TaggedText(self.text, self._passage.tokenised, self._passage.layout, self._annotations)
            self._rewriters[speakers] = Rewriter(text, self._annotations, speakers=speakers)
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
