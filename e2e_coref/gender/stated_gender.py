"""Keeps "he" from "the actress" and "the female pilot". The networks may go by the position instead."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from e2e_coref.decoding import SpanScores
from e2e_coref.gender.clues import Clues
from gapcoref.data_prep.documents import Document, Span
from gapcoref.data_prep.english import MASCULINE, PERSONAL
from gapcoref.data_prep.gendered_words import ALSO_OF_WOMEN, NOUN_GENDERS

_AGAINST, _FOR_WANT_OF_ANOTHER = -3.0, 0.5
"""The most log odds of "she" for "the monk", and for "the actor"."""


def ceilings(document: Document, pronoun: Span, candidates: Sequence[Span]) -> np.ndarray:
    """The most log odds that each candidate may have."""
    clues = Clues(document, ())
    return np.array([_ceiling(clues, pronoun, span) for span in candidates])


def with_stated_genders(document: Document, scores: SpanScores) -> SpanScores:
    clues = Clues(document, ())
    if NOUN_GENDERS.keys().isdisjoint(word for word in clues.words if word not in PERSONAL):
        return scores
    values = scores.scores.copy()
    for span, antecedents, row in zip(scores.spans, scores.antecedents, values[:, 1:], strict=True):
        if clues.is_he_or_she(span):
            for column in np.flatnonzero(row > _AGAINST).tolist():
                row[column] = min(row[column], _ceiling(clues, span, scores.spans[antecedents[column]]))
    return replace(scores, scores=values)


def _ceiling(clues: Clues, pronoun: Span, candidate: Span) -> float:
    own = "masculine" if clues.words[pronoun[0]] in MASCULINE else "feminine"
    if not clues.is_he_or_she(pronoun) or clues.stated_gender(candidate) in (None, own):
        return math.inf
    return _FOR_WANT_OF_ANOTHER if clues.noun_of(candidate) in ALSO_OF_WOMEN else _AGAINST
