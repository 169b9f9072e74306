"""Cuts a document and its features into runs of sentences, and joins such runs."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from e2e_coref.features import FeatureReader, Features, sentences_of
from e2e_coref.runtime import one_ahead
from gapcoref.data_prep.documents import Document, spaces_after
from gapcoref.data_prep.english import MAX_WORD_LENGTH
from gapcoref.data_prep.grouping import groups_of
from gapcoref.data_prep.tokenising import cut_sentences

BLOCK_WORDS = 4000
"""The most that the encoder or, by default, the ranker holds at once."""

_LEAD_IN_WORDS = 100
_BYTES_A_WORD = 16


def load_of(words: Iterable[str]) -> int:
    """The number of words, in which one that falls into very many pieces counts as several."""
    return sum(1 + len(word[:MAX_WORD_LENGTH].encode("utf-8", "replace")) // _BYTES_A_WORD for word in words)


def ready_to_cut(document: Document) -> Document:
    """With no endless sentence, and a spacing that no cut will change."""
    sentences = cut_sentences(document.sentences)
    return replace(
        document, sentences=sentences, clusters=(), space_after=spaces_after(document), source=None
    )


def runs(sentences: Sequence[Sequence[str]], limit: int) -> Iterator[range]:
    """Runs of sentences, each of at most `limit` words unless it is one sentence."""
    for group in groups_of(range(len(sentences)), limit, lambda index: load_of(sentences[index])):
        yield range(group[0], group[-1] + 1)


def last_sentences(sentences: Sequence[Sequence[str]], stop: int, words: int) -> int:
    """Where the sentences before `stop` begin that hold about this many words; at least one sentence."""
    first = max(0, stop - 1)
    while first and sum(map(len, sentences[first - 1 : stop])) <= words:
        first -= 1
    return first


def read_in_runs(reader: FeatureReader, document: Document, words: int) -> Iterator[Features]:
    """The features of each run of about `words` words. The encoder also sees what leads into a run."""
    sentences = document.sentences

    def read(stretch: range) -> Features:
        first = last_sentences(sentences, stretch.start, _LEAD_IN_WORDS)
        text, _ = sentences_of(document, first, stretch.stop)
        [features] = reader.read([reader.prepare(text)])
        return features

    for stretch, features in one_ahead(read, runs(sentences, BLOCK_WORDS)):
        lead_in = len(features.document.sentences) - len(stretch)
        for run in runs(features.document.sentences[lead_in:], words):
            yield features.crop(lead_in + run.start, lead_in + run.stop)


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
