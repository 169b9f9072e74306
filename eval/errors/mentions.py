"""A document's mentions as an error listing shows them: type, sentence and surroundings."""

from bisect import bisect_right
from functools import cached_property
from itertools import accumulate
from typing import Any

from gapcoref.data_prep.documents import Document, Span
from gapcoref.data_prep.english import mention_type

MENTION_TYPES = ("pronoun", "name", "noun phrase")
CONTEXT_WORDS = 8


class Mentions:
    def __init__(self, document: Document):
        self.document = document
        self._sentence_starts = [0, *accumulate(map(len, document.sentences))]
        self._start_set = frozenset(self._sentence_starts)

    @cached_property
    def _vocabulary(self) -> frozenset[str]:
        return frozenset(self.document.words)

    def sentence_of(self, span: Span) -> int:
        return bisect_right(self._sentence_starts, span[0]) - 1

    def type_of(self, span: Span) -> str:
        return mention_type(self.document.words, span, starts=self._start_set, vocabulary=self._vocabulary)

    def describe(self, span: Span) -> dict[str, Any]:
        """The mention for JSON, with `context` marking it in square brackets."""
        words, (start, end) = self.document.words, span
        before = words[max(0, start - CONTEXT_WORDS) : start]
        after = words[end + 1 : end + 1 + CONTEXT_WORDS]
        text = self.document.text_of(span)
        return {
            "start": start,
            "end": end,
            "sentence": self.sentence_of(span),
            "text": text,
            "context": " ".join([*before, f"[{text}]", *after]),
        }
