"""A question about a long text, asked of only the sentences that bear on it."""

from collections.abc import Iterator

import numpy as np

from data_prep.documents import Span
from e2e_coref.features import FeatureReader
from gap_head.long_text.stretches import part_of, ready_to_cut
from gap_head.questions import Question

LONGEST_READ_WHOLE = 600
_AROUND_A_PRONOUN = (300, 80)
_AROUND_A_CANDIDATE = (15, 15)
_CANDIDATES_AN_EXCERPT = 12


def excerpts(reader: FeatureReader, question: Question) -> Iterator[Question]:
    """Questions that have all the candidates among them, in the same order."""
    document = ready_to_cut(question.text.document)
    lengths = np.array([len(sentence) for sentence in document.sentences])
    sentence_of = np.repeat(np.arange(len(lengths)), lengths)

    def around(span: Span, margins: tuple[int, int]) -> np.ndarray:
        return sentence_of[max(0, span[0] - margins[0]) : span[1] + margins[1] + 1]

    near = around(question.pronoun, _AROUND_A_PRONOUN)
    for first in range(0, len(question.candidates), _CANDIDATES_AN_EXCERPT):
        candidates = question.candidates[first : first + _CANDIDATES_AN_EXCERPT]
        kept = np.unique(np.concatenate([near, *(around(span, _AROUND_A_CANDIDATE) for span in candidates)]))
        words = np.flatnonzero(np.isin(sentence_of, kept))
        text = part_of(document, [document.sentences[index] for index in kept], words.tolist())
        # A span that one of our own cuts has crossed keeps its end, as the ranker knows no such span.
        spans = [
            (max(start, int(np.searchsorted(sentence_of, sentence_of[end]))), end)
            for start, end in (question.pronoun, *candidates)
        ]
        pronoun, *moved = ((start, end) for start, end in np.searchsorted(words, spans).tolist())
        yield Question(reader.prepare(text, [pronoun[0]]), pronoun, tuple(moved))
