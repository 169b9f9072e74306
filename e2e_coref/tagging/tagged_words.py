"""A document on its way through the tagger and the parser: its words, segment by segment, then any spans."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate

import numpy as np

from e2e_coref.features import Features
from e2e_coref.ops.threads import single_threaded_blas
from e2e_coref.tagging.parser import Parser
from e2e_coref.tagging.tagger import Tagger, capitals_of, spans_of, words_of
from gapcoref.data_prep.core.documents import Document, Span
from gapcoref.data_prep.core.tags import ENTITY_TYPES, NUMBERS, UPOS, XPOS, EntityType, Number, Tags
from gapcoref.data_prep.english.words import plain_form

_SPANS_AT_ONCE = 2000


class TaggedWords:
    """The lists of tags hold one entry for each word that has been read so far."""

    def __init__(self, document: Document, tagger: Tagger, parser: Parser):
        self.document, self._tagger, self._parser = document, tagger, parser
        forms = {word: plain_form(word) for word in set(document.words)}
        self.words = [forms[word] for word in document.words]
        self.lower = [word.lower() for word in self.words]
        self.upos: list[str] = []
        self.xpos: list[str] = []
        self.number: list[Number] = []
        self.parents: list[int] = []
        self.relations: list[str] = []
        self._sentence_starts = list(accumulate(map(len, document.sentences), initial=0))
        self._states = np.zeros((len(self.words), tagger.settings.size), np.float16)
        self._proper_votes = Counter[str]()

    def read(self, features: Features) -> None:
        """Tags the document's next sentences."""
        part, start = features.document, len(self.upos)
        lengths = list(map(len, part.sentences))
        words = words_of(self._tagger.inputs(features), capitals_of(part.words), lengths)
        with single_threaded_blas():
            arcs = list(self._parser.parse(words._replace(vectors=self._parser.inputs(features)), lengths))
            states = self._tagger(words, training=False)
            upos, xpos, number, _ = (scores.argmax(1).tolist() for scores in self._tagger.word_scores(states))
        self._states[start : start + len(states)] = states
        self.upos += [UPOS[index] for index in upos]
        self.xpos += [XPOS[index] for index in xpos]
        self.number += [NUMBERS[index] for index in number]
        self.parents += [parent if parent < 0 else start + parent for parent, _ in arcs]
        self.relations += [relation for _, relation in arcs]
        for at in range(start, len(self.xpos)):
            self._proper_votes[self.words[at]] += 1 if self.xpos[at].startswith("NNP") else -1

    def heads_and_types(self, spans: Sequence[Span]) -> Iterator[tuple[int, EntityType]]:
        """The head word and the entity type of each span."""
        for first in range(0, len(spans), _SPANS_AT_ONCE):
            some = spans[first : first + _SPANS_AT_ONCE]
            with single_threaded_blas():
                heads, types = self._tagger.span_scores(self._states, spans_of(some))
            for span, offset, kind in zip(
                some, heads.argmax(1).tolist(), types.argmax(1).tolist(), strict=True
            ):
                yield span[0] + offset, ENTITY_TYPES[kind]

    def tags(self) -> Tags:
        upos, xpos, number = tuple(self.upos), tuple(self.xpos), tuple(self.number)
        return Tags(upos, xpos, number, parents=tuple(self.parents), relations=tuple(self.relations))

    def sentence(self, at: int) -> range:
        """The words of the sentence that holds this one."""
        number = bisect_right(self._sentence_starts, at)
        return range(self._sentence_starts[number - 1], self._sentence_starts[number])

    def is_proper(self, at: int) -> bool:
        """Whether a word is a proper noun. One with a capital also takes the tag that it mostly has here."""
        word = self.words[at]
        return self.xpos[at].startswith("NNP") or (word[:1].isupper() and self._proper_votes[word] > 0)
