"""One answer from a pronoun's first reading and its readings as "she" and as "he"."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from e2e_coref.decoding import SpanScores, decode
from e2e_coref.gender.clues import Clues
from e2e_coref.gender.excerpts import Excerpt
from e2e_coref.ops import softmax
from gapcoref.data_prep.documents import Cluster, Span

WIDEST_ODDS = 30.0
"""In logarithms. A candidate that one reading has pruned gets the least."""
_MOST_ODDS_OF_SINGULAR = 4.0
"""However well "he" and "she" fit, "they" may mean others whom the text never names."""
_TINY = 1e-30


class Standing(NamedTuple):
    """Of each of a pronoun's candidates."""

    reread: np.ndarray
    """The new readings judge it."""
    kept: np.ndarray
    """It keeps its probability of the first reading."""


class FirstReading:
    def __init__(self, clues: Clues, scores: SpanScores):
        self._clues = clues
        self._cluster_of = {span: cluster for cluster in decode(scores).clusters for span in cluster}

    def standing(self, excerpt: Excerpt, pronoun: int, candidates: Sequence[Span]) -> Standing:
        clues, words = self._clues, excerpt.words

        def is_inside(span: Span) -> bool:
            return span[0] in words and span[1] in words

        def any_mention(test: Callable[[Span], bool]) -> np.ndarray:
            return np.array([any(map(test, mentions)) for mentions in entities], bool)

        entities = [self._mentions(span, pronoun) for span in candidates]
        inside = np.array([is_inside(span) for span in candidates], bool)
        if excerpt.kind == "he or she":
            # A pronoun within the excerpt changes with this one, and so keeps its say.
            gendered = any_mention(
                lambda span: clues.is_gendered(span) or (clues.is_he_or_she(span) and not is_inside(span))
            )
            return Standing(inside & ~gendered, gendered | ~any_mention(is_inside))
        reread = inside & ~any_mention(clues.is_he_or_she)
        if excerpt.kind == "they":
            return Standing(reread, np.ones(len(candidates), bool))
        return Standing(
            reread, ~any_mention(is_inside) & any_mention(lambda span: span[0] in clues.neopronouns)
        )

    def _mentions(self, span: Span, pronoun: int) -> Cluster:
        """What follows the pronoun may have joined the entity only through it."""
        return (span, *(other for other in self._cluster_of.get(span, ()) if other[1] < pronoun))


def pooled(
    first: np.ndarray, odds: np.ndarray, standing: Standing, *, may_be_plural: bool = False
) -> np.ndarray:
    """[1 + C] probabilities, of none and of each candidate, as `first` is.

    `odds` [2, C] are each reading's log odds against none. Their mean ranks the candidates. Whether there is
    a link at all is left to the reading that fits. A pronoun that `may_be_plural` needs both.
    """
    result = first * np.append(False, standing.kept)
    shares = np.append(1.0, np.zeros(len(first) - 1))
    if standing.reread.any():
        odds = np.clip(odds[:, standing.reread].astype(np.float64), -WIDEST_ODDS, WIDEST_ODDS)
        totals = np.exp(odds).sum(axis=1)
        total = min(*totals, _MOST_ODDS_OF_SINGULAR) if may_be_plural else totals.mean()
        shares[1:][standing.reread] = total * softmax(odds.mean(axis=0), axis=0)
    free = first[np.append(True, ~standing.kept)].sum() if standing.kept.any() else 1.0
    return result + free * shares / shares.sum()


def log_odds(probabilities: np.ndarray) -> np.ndarray:
    """[C] against none, from [1 + C]."""
    logarithms = np.log(np.maximum(probabilities, _TINY))
    return logarithms[1:] - logarithms[0]
