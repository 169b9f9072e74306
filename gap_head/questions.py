"""A pronoun and its candidates, as spans of a tokenised document; and a GAP row as such a question."""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from e2e_coref.features import FeatureReader, Prepared, part_of
from e2e_coref.long_text.segments import BLOCK_WORDS, fits, ready_to_cut
from e2e_coref.ranker import Ranker
from gapcoref.data_prep.core.documents import Document, Span
from gapcoref.data_prep.core.gap import GapExample, TextSpan
from gapcoref.data_prep.text.tokenising import TokenisedText, tokenise
from gapcoref.data_prep.utilities.errors import InputError


class Question(NamedTuple):
    text: Prepared
    pronoun: Span
    candidates: tuple[Span, ...]
    places: tuple[int, ...] | None = None
    """Of an excerpt: where each of its words lies in the whole text."""

    @property
    def words(self) -> int:
        return len(self.text.document.words)


def ask(ranker: Ranker, text: TokenisedText, pronoun: TextSpan, candidates: Sequence[TextSpan]) -> Question:
    """A span that cuts a word stands for the whole word."""
    document, spans = text.document, []
    for span in (pronoun, *candidates):
        if (words := text.word_span(span)) is None:
            raise InputError(f"{document.name or 'the text'} has no word at {span.start} to {span.end}")
        spans.append(_rankable(words, document, ranker.settings.max_span_width))
    return Question(ranker.reader.prepare(document, [spans[0][0]]), spans[0], tuple(spans[1:]))


def _rankable(span: Span, document: Document, max_width: int) -> Span:
    """The ranker knows no span that is too wide or crosses sentences, so such a span keeps its end."""
    sentence_starts = accumulate(map(len, document.sentences), initial=0)
    sentence_start = max(start for start in sentence_starts if start <= span[1])
    return max(span[0], sentence_start, span[1] - max_width + 1), span[1]


_AROUND_A_PRONOUN = (300, 80)
_AROUND_A_CANDIDATE = (15, 15)


def in_an_excerpt(reader: FeatureReader, question: Question) -> Question:
    """The same question, of only the sentences around its pronoun and its candidates."""
    document = ready_to_cut(question.text.document)
    lengths = np.array([len(sentence) for sentence in document.sentences])
    sentence_of = np.repeat(np.arange(len(lengths)), lengths)

    def around(span: Span, margins: tuple[int, int]) -> np.ndarray:
        return sentence_of[max(0, span[0] - margins[0]) : span[1] + margins[1] + 1]

    near = [around(span, _AROUND_A_CANDIDATE) for span in question.candidates]
    kept = np.unique(np.concatenate([around(question.pronoun, _AROUND_A_PRONOUN), *near]))
    words = np.flatnonzero(np.isin(sentence_of, kept))
    text = part_of(document, [document.sentences[index] for index in kept], words.tolist())
    text = replace(text, paragraph_starts=None, speaker_names=())
    # A span that one of our own cuts has crossed keeps its end, as the ranker knows no such span.
    spans = [
        (max(start, int(np.searchsorted(sentence_of, sentence_of[end]))), end)
        for start, end in (question.pronoun, *question.candidates)
    ]
    pronoun, *moved = ((start, end) for start, end in np.searchsorted(words, spans).tolist())
    return Question(reader.prepare(text, [pronoun[0]]), pronoun, tuple(moved), tuple(words.tolist()))


class Row(NamedTuple):
    example: GapExample
    text: TokenisedText
    question: Question
    twin_of: GapExample | None = None
    """Of a row that was made by changing another's genders or names. It is learned from, and never scored."""

    def fold(self, folds: int) -> int:
        """Rows that share a text share a fold, and so do their twins."""
        return zlib.crc32((self.twin_of or self.example).text.encode("utf-8", "replace")) % folds


def row_of(ranker: Ranker, example: GapExample) -> Row:
    text = tokenise(example.text, name=example.id)
    return Row(example, text, ask(ranker, text, example.pronoun, (example.a, example.b)))


def prepare_rows(ranker: Ranker, examples: Sequence[GapExample], description: str) -> list[Row]:
    """With their features in the cache. The question of a long text is asked of an excerpt."""
    rows = [
        row
        if fits(row.text.document, BLOCK_WORDS)
        else row._replace(question=in_an_excerpt(ranker.reader, row.question))
        for row in (row_of(ranker, example) for example in examples)
    ]
    ranker.reader.fill_cache([row.question.text for row in rows], description)
    return rows


def labels_of(examples: Iterable[GapExample]) -> np.ndarray:
    """[rows, 2] whether A and B are right."""
    return np.array([example.labels for example in examples], bool).reshape(-1, 2)
