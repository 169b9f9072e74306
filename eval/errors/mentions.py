"""Describes a document's mentions for an error listing: their type, sentence and context."""

from bisect import bisect_right
from itertools import accumulate
from typing import Any

from gapcoref.data_prep.core.documents import Document, Span
from gapcoref.data_prep.english.phrases import mention_type
from gapcoref.data_prep.utilities.messages import one_line
from gapcoref.eval.errors.analysis import wrapped

MENTION_TYPES = ("pronoun", "name", "noun phrase")
CONTEXT_WORDS = 8


class MentionDescriber:
    def __init__(self, document: Document):
        self.document = document
        self._vocabulary = frozenset(document.words)
        self._sentence_starts = [0, *accumulate(map(len, document.sentences))]
        self._start_set = frozenset(self._sentence_starts)

    def sentence_of(self, span: Span) -> int:
        return bisect_right(self._sentence_starts, span[0]) - 1

    def type_of(self, span: Span) -> str:
        return mention_type(self.document.words, span, starts=self._start_set, vocabulary=self._vocabulary)

    def describe(self, span: Span) -> dict[str, Any]:
        """Describes a mention for JSON, with `context` marking it in square brackets."""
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

    def example(self, mention: Span, related: Span | None, labels: tuple[str, str], *notes: str) -> str:
        """Formats an example for a terminal: where the mention is, and then each span in its context."""
        heading = ", ".join([self.document.key, f"sentence {self.sentence_of(mention) + 1}", *notes])
        width = max(map(len, labels)) + 2
        lines = [
            wrapped(self.describe(span)["context"], f"{label}:".ljust(width))
            for label, span in zip(labels, (mention, related), strict=True)
            if span
        ]
        return "\n".join([f"  {one_line(heading)}", *lines])
