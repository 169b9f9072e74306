"""Keeps "he" from "the female pilot". The networks seldom met such phrases, and go by the noun."""

from dataclasses import replace

import numpy as np

from e2e_coref.decoding import SpanScores
from e2e_coref.gender.clues import SEXES, Clues
from gapcoref.data_prep.documents import Document, Span
from gapcoref.data_prep.english import FEMININE, MASCULINE

_PENALTY = 5.0
"""In log odds. It is no ban, as a person's pronoun need not be that of an earlier description."""
_GENDERS = dict.fromkeys(MASCULINE, "masculine") | dict.fromkeys(FEMININE, "feminine")


def penalties(document: Document, pronoun: Span, candidates: tuple[Span, ...]) -> np.ndarray:
    """What each candidate's log odds lose."""
    clues = Clues(document, ())
    own = _GENDERS.get(clues.words[pronoun[0]]) if pronoun[0] == pronoun[1] else None
    return np.array([_PENALTY * bool(own and clues.stated_gender(s) not in (None, own)) for s in candidates])


def with_stated_genders(document: Document, scores: SpanScores) -> SpanScores:
    clues = Clues(document, ())
    if SEXES.keys().isdisjoint(clues.words):
        return scores
    stated = np.array([clues.stated_gender(span) or "" for span in scores.spans])
    pronouns = np.array([_GENDERS.get(clues.words[a], "") if a == b else "" for a, b in scores.spans])
    others = stated[scores.antecedents]  # [K, C]
    clashes = (pronouns[:, None] != "") & (others != "") & (others != pronouns[:, None])
    lost = np.pad(_PENALTY * clashes, ((0, 0), (1, 0))).astype(scores.scores.dtype)
    return replace(scores, scores=scores.scores - lost) if clashes.any() else scores
