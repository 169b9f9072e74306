"""Labelled GAP rows, tokenised and with their features in the cache."""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from data_prep.gap import GapExample
from data_prep.tokenising import TokenisedText, tokenise
from e2e_coref.ranker import Ranker
from gap_head.questions import Question, ask


class Row(NamedTuple):
    example: GapExample
    text: TokenisedText
    question: Question

    def fold(self, folds: int) -> int:
        """Rows that share a text share a fold."""
        return zlib.crc32(self.example.text.encode("utf-8", "replace")) % folds


def prepare_rows(ranker: Ranker, examples: Sequence[GapExample], description: str) -> list[Row]:
    rows = []
    for example in examples:
        text = tokenise(example.text, name=example.id)
        rows.append(Row(example, text, ask(ranker, text, example.pronoun, (example.a, example.b))))
    ranker.reader.fill_cache([row.question.text for row in rows], description)
    return rows


def labels_of(rows: Sequence[Row]) -> np.ndarray:
    return np.array([row.example.labels for row in rows], bool).reshape(-1, 2)
