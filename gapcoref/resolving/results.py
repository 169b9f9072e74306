"""The result of resolving a text, and the ways to rewrite, store and show it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from gapcoref.data_prep.text.blocks import Turn
from gapcoref.data_prep.utilities.errors import InputError, warn
from gapcoref.resolving import display
from gapcoref.resolving.characters import Character
from gapcoref.resolving.limits import CHUNK_WORDS
from gapcoref.resolving.mentions import Cluster, Mention
from gapcoref.resolving.outline import Outline, located
from gapcoref.resolving.passages import Passage, with_results
from gapcoref.resolving.quotes import Quote
from gapcoref.rewriting.annotations import Annotations
from gapcoref.rewriting.chunking import chunk_spans
from gapcoref.rewriting.decontextualization import Chunk, chunk_of
from gapcoref.rewriting.edits import Edit, edited
from gapcoref.rewriting.rewriter import Rewriter
from gapcoref.rewriting.selection import edits_of
from gapcoref.rewriting.tagged_text import TaggedText


@dataclass(frozen=True)
class Resolution:
    """A text with its coreference clusters and its quotations. It is immutable, and can be pickled.

    Attributes:
        text: The text, which all offsets count in code points.
        clusters: The entities, in the order of their first mentions.
        quotes: The quotations, in the order of their opening marks. One may lie inside another.
        unresolved: Why the text was left unresolved, as one that is not English is. Otherwise None.
        characters: The people and whoever else speaks. Those with the most mentions and quotations are first.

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
    unresolved: str | None = None
    characters: tuple[Character, ...] = ()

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
        self,
        *,
        threshold: float | None = None,
        phrases: bool = False,
        speakers: bool = False,
        every: bool = False,
    ) -> tuple[Edit, ...]:
        """Lists the changes that `rewrite` makes with the same arguments, in the order of the text."""
        return edits_of(self._rewriter(speakers), threshold, phrases=phrases, every=every)

    def rewrite(
        self,
        *,
        threshold: float | None = None,
        phrases: bool = False,
        speakers: bool = False,
        every: bool = False,
    ) -> str:
        """Replaces each third-person pronoun that its own sentence does not settle with what it stands for.

        Args:
            threshold: The least confidence of an edit. The default is the model's own.
            phrases: Also replace a description such as "the company" with its name.
            speakers: Also replace "I" with the speaker of its turn or quotation, and edit quotations.
            every: Also replace the pronouns that their sentence settles, and those in quotations.

        Returns:
            The text with those replacements, and with verbs changed where they must agree.

        Example:
            >>> gapcoref.load().resolve("Mary is late. She lost her keys.").rewrite()
            'Mary is late. Mary lost her keys.'
        """
        return edited(
            self.text, self.edits(threshold=threshold, phrases=phrases, speakers=speakers, every=every)
        )

    def rewritten_turns(
        self,
        *,
        threshold: float | None = None,
        phrases: bool = False,
        speakers: bool = False,
        every: bool = False,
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
        edits = self.edits(threshold=threshold, phrases=phrases, speakers=speakers, every=every)
        return tuple(edited(self.text, edits, start, end) for _, start, end in turns)

    def standalone(
        self, start: int, end: int, *, threshold: float | None = None, speakers: bool = False
    ) -> str:
        """Decontextualizes a passage, so that it can be read without the rest of the text.

        Args:
            start: The offset of the passage's first character.
            end: The offset just after its last character.
            threshold: The least confidence of an edit. The default is the model's own.
            speakers: Also replace "I" with the speaker of its turn or quotation, and edit quotations.

        Returns:
            `text[start:end]`, with each entity named at its first mention there. If it starts within a
                transcript's turn, that turn's label comes first.

        Example:
            >>> gapcoref.load().resolve("Mary Smith has two sons. She is proud.").standalone(25, 38)
            'Mary Smith is proud.'
        """
        return self._outline.placed(chunk_of(self._rewriter(speakers), start, end, threshold)).text

    def standalone_many(
        self, passages: Iterable[str], *, threshold: float | None = None, speakers: bool = False
    ) -> tuple[str, ...]:
        """Finds a splitter's passages in the text, and decontextualizes each as `standalone` does.

        Args:
            passages: Parts of the text, in order. They may overlap, and their white space may have changed.
            threshold: The least confidence of an edit. The default is the model's own.
            speakers: Also replace "I" with the speaker of its turn or quotation, and edit quotations.

        Returns:
            A string for each passage. One that is not in the text comes back unchanged, with a warning.

        Example:
            >>> result = gapcoref.load().resolve("Mary Smith has two sons. She is proud.")
            >>> result.standalone_many(["Mary Smith has two sons.", "She is proud."])
            ('Mary Smith has two sons.', 'Mary Smith is proud.')
        """
        if isinstance(passages, str):
            raise InputError("standalone_many takes a list of passages, not one string")
        found = list(located(self.text, passages))
        if missing := [own for own, span in found if not span and own.strip()]:
            warn(f"{len(missing)} passages are not in the text, and stay as they are: {missing[0]!r:.60}")
        return tuple(
            self.standalone(*span, threshold=threshold, speakers=speakers) if span else own
            for own, span in found
        )

    def chunks(
        self, words: int = CHUNK_WORDS, *, threshold: float | None = None, speakers: bool = False
    ) -> tuple[Chunk, ...]:
        """Cuts the text into passages, and decontextualizes each as `standalone` does.

        Args:
            words: The most words in a passage. A sentence, a table's row and a code block are never cut.
            threshold: The least confidence of an edit. The default is the model's own.
            speakers: Also replace "I" with the speaker of its turn or quotation, and edit quotations.

        Returns:
            A `Chunk` for each passage, in order.

        Example:
            >>> result = gapcoref.load().resolve("Mary Smith has two sons. She is proud.")
            >>> [chunk.text for chunk in result.chunks(5)]
            ['Mary Smith has two sons.', 'Mary Smith is proud.']
        """
        rewriter = self._rewriter(speakers)
        spans = chunk_spans(self.text, self._passage.tokenised, self._passage.layout, words)
        return tuple(self._outline.placed(chunk_of(rewriter, start, end, threshold)) for start, end in spans)

    def to_json(
        self,
        *,
        rewrite: bool = False,
        threshold: float | None = None,
        phrases: bool = False,
        speakers: bool = False,
        every: bool = False,
        chunks: int | None = None,
        characters: bool = False,
    ) -> dict[str, Any]:
        """Gives the result in the form that `gapcoref resolve --json` prints.

        Args:
            rewrite: Also give `rewritten` and `edits`.
            threshold: The least confidence of an edit. The default is the model's own.
            phrases: Also replace a description such as "the company" with its name.
            speakers: Also replace "I" with the speaker of its turn or quotation, and edit quotations.
            every: Also replace the pronouns that their sentence settles, and those in quotations.
            chunks: Also give `chunks`, of up to this many words each.
            characters: Also give `characters`.

        Returns:
            A dict with the record's own fields, `text`, `clusters` and `quotes`, and any `unresolved`.

        Example:
            >>> gapcoref.load().resolve("Mary is late. She lost her keys.").to_json(rewrite=True)["rewritten"]
            'Mary is late. Mary lost her keys.'
        """
        data: dict[str, Any] = {"text": self.text, "clusters": [c.to_json() for c in self.clusters]}
        data["quotes"] = [quote.to_json() for quote in self.quotes]
        if characters:
            data["characters"] = [character.to_json() for character in self.characters]
        if self.unresolved:
            data["unresolved"] = self.unresolved
        edits = (
            self.edits(threshold=threshold, phrases=phrases, speakers=speakers, every=every)
            if rewrite
            else ()
        )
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
        return {name: value for name, value in vars(self).items() if name not in ("_rewriters", "_outline")}

    def _rewriter(self, speakers: bool) -> Rewriter:
        """Gives a cached rewriter, so that many calls of `standalone` cost no more than one of `rewrite`."""
        if speakers not in self._rewriters:
            text = TaggedText(self.text, self._passage.tokenised, self._passage.layout, self._annotations)
            self._rewriters[speakers] = Rewriter(text, self._annotations, speakers=speakers)
        return self._rewriters[speakers]

    @cached_property
    def _rewriters(self) -> dict[bool, Rewriter]:
        return {}

    @cached_property
    def _outline(self) -> Outline:
        return Outline(self._passage)

    def _at(self, offset: int) -> tuple[Mention, Cluster] | tuple[None, None]:
        return self._by_offset.get(offset, (None, None))

    @cached_property
    def _by_offset(self) -> dict[int, tuple[Mention, Cluster]]:
        pairs = [(mention, cluster) for cluster in self.clusters for mention in cluster]
        pairs.sort(key=lambda pair: pair[0].start - pair[0].end)
        return {offset: pair for pair in pairs for offset in range(pair[0].start, pair[0].end)}
