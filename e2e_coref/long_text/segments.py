"""Cuts a document into segments of whole sentences, and joins the features of such parts."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from e2e_coref.features import Features, sentences_of
from gapcoref.data_prep.core.documents import Document, spaces_after
from gapcoref.data_prep.english.words import MAX_WORD_LENGTH
from gapcoref.data_prep.text.tokenising import cut_sentences
from gapcoref.data_prep.utilities.grouping import groups_of

BLOCK_WORDS = 4000
"""The most that the ranker holds at once, by default."""

_LEAD_IN_WORDS = 100
_BYTES_A_WORD = 16


class Segment(NamedTuple):
    text: Document
    """What the encoder reads: the segment, after the sentences that lead into it."""
    lead_in: int
    """The number of those sentences."""
    words: range
    """Its own, as the whole document counts them."""
    is_whole: bool
    is_last: bool

    @property
    def text_words(self) -> range:
        return range(self.words.stop - len(self.text.words), self.words.stop)

    def own_part(self, features: Features) -> Features:
        return features.crop(self.lead_in, len(self.text.sentences)) if self.lead_in else features


def fits(document: Document, block_words: int) -> bool:
    return token_cost(document.words) <= block_words


def token_cost(words: Iterable[str]) -> int:
    """The number of words, in which one that falls into very many subwords counts as several."""
    return sum(1 + len(word[:MAX_WORD_LENGTH].encode("utf-8", "replace")) // _BYTES_A_WORD for word in words)


def ready_to_cut(document: Document) -> Document:
    """With no endless sentence, and a spacing that no cut will change."""
    sentences = cut_sentences(document.sentences)
    return replace(
        document, sentences=sentences, clusters=(), space_after=spaces_after(document), source=None
    )


def segments_of(document: Document, block_words: int) -> Iterator[Segment]:
    """The whole document if it fits one block. Otherwise each segment fills half of a block."""
    if fits(document, block_words):
        yield Segment(document, 0, range(len(document.words)), is_whole=True, is_last=True)
        return
    document, start = ready_to_cut(document), 0
    sentences = document.sentences
    for run in groups_of(range(len(sentences)), block_words // 2, lambda index: token_cost(sentences[index])):
        first = last_sentences(sentences, run[0], _LEAD_IN_WORDS)
        text, words = sentences_of(document, first, run[-1] + 1)
        is_last = words.stop == len(document.words)
        yield Segment(text, run[0] - first, range(start, words.stop), is_whole=False, is_last=is_last)
        start = words.stop


def last_sentences(sentences: Sequence[Sequence[str]], stop: int, words: int) -> int:
    """Where the sentences before `stop` begin that hold about this many words; at least one sentence."""
    first = max(0, stop - 1)
    while first and sum(map(len, sentences[first - 1 : stop])) <= words:
        first -= 1
    return first


def joined(parts: Sequence[Features]) -> Features:
    documents = [part.document for part in parts]
    offsets = np.cumsum([0, *(len(document.words) for document in documents)])
    document = replace(
        documents[-1],
        sentences=tuple(chain.from_iterable(document.sentences for document in documents)),
        speakers=tuple(chain.from_iterable(document.speakers or () for document in documents)) or None,
        space_after=None,
    )
    return Features(
        document,
        np.concatenate([part.static for part in parts]),
        np.concatenate([part.vectors for part in parts]),
        np.concatenate([part.pronouns + offset for part, offset in zip(parts, offsets, strict=False)]),
        np.concatenate([part.attention for part in parts]),
    )
