"""What the ranker is shown of a long document's earlier segments.

Half of a block is the new segment. Before it stand the sentences just read, and before those some earlier
mentions from memory.
"""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from e2e_coref.features import Features, part_of
from e2e_coref.long_text.segments import joined, last_sentences
from e2e_coref.mentions.mention import TaggedMention
from e2e_coref.speakers.speech import NARRATOR
from gapcoref.data_prep.core.documents import Span

_MOST_REMEMBERED = 2000
_WIDEST_MENTION = 12
_MOST_A_HEAD = 3
_LEAST_SCORE = -2.0


class RankerInput(NamedTuple):
    features: Features
    positions: np.ndarray
    """The document's index of each word."""
    earlier: list[Span]
    """The spans of earlier segments' mentions, as the block counts words."""


class _Memo(NamedTuple):
    features: Features
    """The mention, with a word on each side. It has no attention, which would point at absent words."""
    start: int
    """Where those words begin in the document."""
    span: Span
    head_word: str


class Context:
    def __init__(self, block_words: int):
        self._share = block_words // 4
        self._recent: list[Features] = []
        self._recent_spans: list[Span] = []
        self._memos: dict[str, _Memo] = {}
        """The latest mention in each wording, oldest first."""

    def block(self, segment: Features, words: range) -> RankerInput:
        """The segment, which holds these words of the document, after its context."""
        start = words.start - sum(len(part.static) for part in self._recent)
        memos = self._recall(segment, before=start)
        parts = [range(memo.start, memo.start + len(memo.features.static)) for memo in memos]
        earlier, offset = [], 0
        for memo, part in zip(memos, parts, strict=True):
            earlier.append(moved(memo.span, offset - part.start))
            offset += len(part)
        earlier += [moved(span, offset - start) for span in self._recent_spans if span[0] >= start]
        features = [*(memo.features for memo in memos), *self._recent, segment]
        positions = np.concatenate([*parts, range(start, words.stop)]).astype(int)
        return RankerInput(joined(features) if features[1:] else segment, positions, earlier)

    def remember(self, segment: Features, words: range, mentions: Mapping[Span, TaggedMention]) -> None:
        """Keeps the end of a segment, and its likely mentions, for the segments to come."""
        sentences = segment.document.sentences
        self._recent = [segment.crop(last_sentences(sentences, len(sentences), self._share), len(sentences))]
        self._recent_spans = list(mentions)
        for span, mention in mentions.items():
            if _is_memorable(mention):
                first, last = moved(span, -words.start)
                around = range(max(0, first - 1), min(len(words), last + 2))
                wording = segment.document.text_of((first, last)).lower()
                self._memos.pop(wording, None)
                self._memos[wording] = _Memo(
                    _snippet(segment, around), words.start + around.start, span, mention.word
                )
        self._memos = dict(list(self._memos.items())[-_MOST_REMEMBERED:])

    def _recall(self, segment: Features, *, before: int) -> list[_Memo]:
        """Earlier mentions, in order. Those whose head word comes again are preferred, then the latest."""
        coming = {word.lower() for word in segment.document.words} if self._memos else set()
        chosen, counts, room = [], Counter[str](), self._share
        latest_first = reversed(self._memos.values())
        for memo in sorted(latest_first, key=lambda memo: memo.head_word not in coming):
            size = len(memo.features.static)
            if memo.span[1] < before and counts[memo.head_word] < _MOST_A_HEAD and size <= room:
                chosen.append(memo)
                counts[memo.head_word] += 1
                room -= size
        return sorted(chosen, key=lambda memo: memo.span)


def _is_memorable(mention: TaggedMention) -> bool:
    """Of pronouns, only the narrator's "I" still means the same much later."""
    first, last = mention.span
    is_lasting = mention.kind != "pronoun" or (mention.is_i and mention.voice == NARRATOR)
    return is_lasting and mention.score > _LEAST_SCORE and last - first < _WIDEST_MENTION


def moved(span: Span, words: int) -> Span:
    return span[0] + words, span[1] + words


def _snippet(features: Features, words: range) -> Features:
    """Made of copies, so that the rest of the segment can be freed."""
    return Features(
        part_of(features.document, [features.document.words[words.start : words.stop]], words),
        features.static[words].copy(),
        features.vectors[words].copy(),
        features.pronouns[:0].copy(),
        features.attention[:0].copy(),
    )
