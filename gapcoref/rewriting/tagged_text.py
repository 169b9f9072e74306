"""A passage as the grammar sees it: words with their Penn tags, sentence by sentence."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

from gapcoref.data_prep.documents import Span, spaces_after
from gapcoref.data_prep.english import NameFinder
from gapcoref.data_prep.gap import TextSpan
from gapcoref.resolving.mentions import Mention
from gapcoref.resolving.passages import Passage
from gapcoref.rewriting.guessed_tags import guess_tags
from gapcoref.rewriting.protected import is_joined, protected_stretches

NOUNS = ("NN", "NNS", "NNP", "NNPS")
PROPER = ("NNP", "NNPS")
FINITE = ("VBZ", "VBP", "VBD", "MD")
VERBS = (*FINITE, "VB", "VBN", "VBG")
QUOTATION_MARKS = ('"', "'")


class Word(NamedTuple):
    at: int
    lower: str
    tag: str

    @property
    def is_mark(self) -> bool:
        """Punctuation, or the edge of the sentence."""
        return not any(map(str.isalnum, self.lower))


_EDGE = [Word(-1, "", "")] * 5


class TaggedText:
    def __init__(self, passage: Passage, mentions: Iterable[Mention], common_words: frozenset[str]):
        document = passage.tokenised.document
        self.text, self.offsets, self.speakers = passage.text, passage.tokenised.offsets, document.speakers
        self.names, self.common_words = NameFinder(document), common_words
        self.words, self.spaces = self.names.words, spaces_after(document)
        self.lower = [word.lower() for word in self.words]
        self.word_span = passage.tokenised.word_span
        self.is_guessed = passage.tags is None
        self.code: dict[int, TextSpan] = {}
        """For each word of inline code, all of that code with its marks."""
        for code in passage.layout.code:
            first, last = self.word_span(code) or (0, -1)
            self.code |= dict.fromkeys(range(first, last + 1), code)
        self.tags = passage.tags or guess_tags(
            self.names, map(self.span_of, mentions), common_words, self.code
        )
        self.xpos = ["NNP" if at in self.code else tag for at, tag in enumerate(self.tags.xpos)]
        self._starts = list(accumulate(map(len, document.sentences), initial=0))
        self._protected = bytearray(len(self.text))
        for start, end in chain(passage.layout.code, protected_stretches(self.text)):
            self._protected[start:end] = b"\1" * (end - start)

    def span_of(self, mention: Mention) -> Span:
        span = self.word_span(TextSpan(mention.start, mention.end))
        assert span is not None
        return span

    def sentence_number(self, at: int) -> int:
        return bisect_right(self._starts, at) - 1

    def sentence(self, at: int) -> range:
        number = self.sentence_number(at)
        return range(self._starts[number], self._starts[number + 1])

    def before(self, at: int) -> list[Word]:
        """The sentence's earlier words, nearest first, and then some blank ones."""
        return self._words_at(range(at - 1, self.sentence(at).start - 1, -1))

    def after(self, at: int) -> list[Word]:
        """The sentence's later words, and then some blank ones."""
        return self._words_at(range(at + 1, self.sentence(at).stop))

    def written(self, at: int) -> str:
        return self.text[slice(*self.offsets[at])]

    def has_own_capital(self, at: int) -> bool:
        """One that it would have anywhere in a sentence."""
        skipped = self.names.opens(at)
        return self.words[at][skipped:] != self.lower[at][skipped:]

    def is_prose(self, span: Span) -> bool:
        """Not code or an address, and with no markup or line break among its words."""
        start, end = self.offsets[span[0]].start, self.offsets[span[1]].end
        is_plain = re.fullmatch(r"(?:[^\W_]|[-.'’ʼ ]|(?<!\n)\r?\n|&#?\w+;)+", self.text[start:end])
        return bool(is_plain) and not self._protected[start] and not is_joined(self.text, start, end)

    @cached_property
    def apostrophe(self) -> str:
        return "’" if self.text.count("’") > self.text.count("'") else "'"

    @cached_property
    def pairs(self) -> Counter[tuple[str, str]]:
        """Neighbouring words, as they are spelt where no sentence opens."""
        return Counter(pair for at, pair in enumerate(pairwise(self.words)) if not self.names.opens(at))

    def _words_at(self, places: range) -> list[Word]:
        # Plain text may keep its marks of emphasis as words.
        return [
            Word(at, self.lower[at], self.xpos[at]) for at in places if self.lower[at] not in "_*"
        ] + _EDGE
