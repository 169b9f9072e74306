"""What can be told of a mention from its words alone: its head, its type and its surroundings."""

import re
from bisect import bisect_right
from functools import cached_property
from itertools import accumulate
from typing import Any

from gapcoref.data_prep.documents import Document, Span
from gapcoref.data_prep.english import PERSONAL

MENTION_TYPES = ("pronoun", "name", "noun phrase")
CONTEXT_WORDS = 8

_PRONOUNS = PERSONAL | {"this", "that", "these", "those"}
_TRIMMED = {"the", "'s", "’s"}
_AFTER_THE_HEAD = re.compile(
    r"of|in|on|at|to|for|with|without|from|by|about|as|like|near|under|over|between|against|into|among"
    r"|who|whom|whose|which|that|where|when|[(:;—–]|--"
)


class Mentions:
    def __init__(self, document: Document):
        self.document = document
        self._sentence_starts = [0, *accumulate(map(len, document.sentences))]

    @cached_property
    def _vocabulary(self) -> frozenset[str]:
        return frozenset(self.document.words)

    def sentence_of(self, span: Span) -> int:
        return bisect_right(self._sentence_starts, span[0]) - 1

    def trimmed(self, span: Span) -> Span:
        """Without "the", "'s" and punctuation at its edges, unless that leaves nothing."""
        words = self.document.words
        kept = [
            index
            for index in range(span[0], span[1] + 1)
            if words[index].lower() not in _TRIMMED and any(map(str.isalnum, words[index]))
        ]
        return (kept[0], kept[-1]) if kept else span

    def head(self, span: Span) -> int:
        """The last word before a preposition, relative clause or apposition; of a list, its conjunction."""
        start, end = self.trimmed(span)
        words = [word.lower() for word in self.document.words[start : end + 1]]
        length = next((n for n in range(1, len(words)) if _AFTER_THE_HEAD.fullmatch(words[n])), len(words))
        for conjunction in ("and", "or"):
            if conjunction in words[:length]:
                return start + words.index(conjunction)
        if "," in words[1:length]:
            length = words.index(",", 1)
        return self.trimmed((start, start + length - 1))[1]

    def type_of(self, span: Span) -> str:
        start, end = self.trimmed(span)
        head = self.head(span)
        if self.document.words[head].lower() in ("and", "or"):
            head = end
        word = self.document.words[head]
        if start == end and word.lower() in _PRONOUNS and word not in ("US", "IT"):
            return "pronoun"
        begins_sentence = self._sentence_starts[self.sentence_of((head, head))] == head
        common = begins_sentence and word.lower() in self._vocabulary
        return "name" if word[:1].isupper() and not common else "noun phrase"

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
