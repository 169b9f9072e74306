"""What the funnel reads about a pronoun and each candidate."""

from collections.abc import Sequence

import numpy as np

from e2e_coref.clustering.decoder import unconstrained
from e2e_coref.encoder.encoder import WORDS_BEFORE
from e2e_coref.features import FeatureReader, Features
from e2e_coref.scores import SpanScores
from gap_head.calibration import logit
from gap_head.settings import FunnelSettings
from gapcoref.data_prep.core.documents import Span
from gapcoref.data_prep.english.phrases import stands_for
from gapcoref.data_prep.utilities.errors import SettingError

RANKER_FEATURES = 9
_LEAST_ATTENTION = 1e-4
_SCORE_LIMIT = 12.0


class EvidenceReader:
    def __init__(self, settings: FunnelSettings, reader: FeatureReader):
        self._settings, sizes, layers = settings, reader.sizes, reader.encoder.settings.layers
        if settings.input == "clusters":
            self.size = 4 + 2 * settings.cluster_offsets
            return
        if sizes.layers and settings.layer not in layers:
            raise SettingError(f"gap.funnel.layer must be among encoder.layers {list(layers)}")
        self._layer = layers.index(settings.layer) if sizes.layers else None
        self._heads = sizes.heads
        self.size = RANKER_FEATURES + 4 * sizes.heads + 2 * (sizes.width if sizes.layers else sizes.static)

    def paid_columns(self) -> np.ndarray:
        """[2, heads] the columns of the logarithm and the root of what the pronoun pays a candidate."""
        return RANKER_FEATURES + np.arange(4 * self._heads).reshape(4, -1)[::2]

    def read(
        self, features: Features, scores: SpanScores, pronoun: Span, candidates: Sequence[Span]
    ) -> np.ndarray:
        """[candidates, size]. The pronoun is in `features.pronouns`, and every span in `scores.spans`."""
        if self._settings.input == "clusters":
            return _cluster_offsets(scores, pronoun, candidates, self.size)
        # The encoder's vectors, not the ranker's: those change with each fold and each later training.
        vectors = features.static if self._layer is None else features.vectors[:, self._layer]
        own = _mean(vectors, pronoun)
        band = features.attention[np.searchsorted(features.pronouns, pronoun[0])]
        rows = []
        for candidate in candidates:
            other = _mean(vectors, candidate)
            ranked = _ranker_evidence(scores, pronoun, candidate, features.document.words)
            rows.append(
                np.concatenate([ranked, attention_between(band, pronoun, candidate), other, other * own])
            )
        return np.array(rows, np.float32).reshape(len(candidates), self.size)


def same_entity(scores: SpanScores, pronoun: Span, candidate: Span, words: Sequence[str]) -> float:
    """The ranker's own answer: that the pronoun corefers with the candidate or a fuller form of it."""
    row, (start, end) = scores.same_entity[scores.index_of[pronoun]], candidate
    holding = np.flatnonzero((scores.bounds[0] <= start) & (end <= scores.bounds[1])).tolist()
    return max(row[index] for index in holding if stands_for(scores.spans[index], candidate, words))


def _mean(vectors: np.ndarray, span: Span) -> np.ndarray:
    return vectors[span[0] : span[1] + 1].mean(axis=0, dtype=np.float32)


def attention_between(band: np.ndarray, pronoun: Span, candidate: Span) -> np.ndarray:
    """For each head: what the pronoun pays the candidate in all, and the most that the candidate pays it."""
    first, stop = (max(0, word - pronoun[0] + WORDS_BEFORE) for word in (candidate[0], candidate[1] + 1))
    words, heads = band[first:stop].astype(np.float32), band.shape[1] // 2
    paid, received = words[:, :heads], words[:, heads:]
    both = np.concatenate([paid.sum(axis=0), received.max(axis=0, initial=0)])
    return np.concatenate([np.log(both + _LEAST_ATTENTION), np.sqrt(both)])


def _ranker_evidence(scores: SpanScores, pronoun: Span, candidate: Span, words: Sequence[str]) -> list[float]:
    own, other = scores.index_of[pronoun], scores.index_of[candidate]
    later, earlier = max(own, other), min(own, other)
    link = scores.scores[later, 1:][scores.antecedents[later] == earlier].max(initial=-_SCORE_LIMIT)
    exact, fuller = scores.same_entity[own, other], same_entity(scores, pronoun, candidate, words)
    evidence = [
        link,
        scores.mention_scores[other],
        *logit(np.array([exact, fuller, scores.probabilities[own, 0]])),
        fuller,
        fuller > 0.5,
        candidate > pronoun,
        np.log1p(abs(candidate[1] - pronoun[0])),
    ]
    return np.clip(np.array(evidence, float), -_SCORE_LIMIT, _SCORE_LIMIT).tolist()


def _cluster_offsets(scores: SpanScores, pronoun: Span, candidates: Sequence[Span], size: int) -> np.ndarray:
    predicted = [
        offset for cluster in unconstrained(scores).clusters() for span in cluster for offset in span
    ]
    rows = np.zeros((len(candidates), size), np.float32)
    for row, candidate in zip(rows, candidates, strict=True):
        offsets = [*pronoun, *candidate, *predicted][:size]
        row[: len(offsets)] = offsets
    return rows
