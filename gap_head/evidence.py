"""What the funnel reads about a pronoun and each candidate."""

from collections.abc import Sequence

import numpy as np

from e2e_coref import ops
from e2e_coref.clustering.decoder import unconstrained
from e2e_coref.encoder.joining import WORDS_BEFORE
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
        means = np.array([_mean(vectors, span) for span in (pronoun, *candidates)])
        band = features.attention[np.searchsorted(features.pronouns, pronoun[0])]
        parts = [
            _ranker_evidence(scores, pronoun, candidates, features.document.words),
            attention_between(band, pronoun, candidates),
            means[1:],
            means[1:] * means[0],
        ]
        return np.concatenate(parts, axis=1, dtype=np.float32)


def same_entity(scores: SpanScores, pronoun: Span, candidate: Span, words: Sequence[str]) -> float:
    """The ranker's own answer: that the pronoun corefers with the candidate or a fuller form of it."""
    row, (start, end) = scores.same_entity[scores.index_of[pronoun]], candidate
    holding = np.flatnonzero((scores.bounds[0] <= start) & (end <= scores.bounds[1])).tolist()
    return max(row[index] for index in holding if stands_for(scores.spans[index], candidate, words))


def _mean(vectors: np.ndarray, span: Span) -> np.ndarray:
    return ops.to_float32(vectors[span[0] : span[1] + 1]).mean(axis=0)


def attention_between(band: np.ndarray, pronoun: Span, candidates: Sequence[Span]) -> np.ndarray:
    """A row a candidate. For each head: all that the pronoun pays it, and the most that it pays back."""
    both, heads = np.zeros((len(candidates), band.shape[1]), np.float32), band.shape[1] // 2
    for row, (start, end) in zip(both, candidates, strict=True):
        first, stop = (max(0, word - pronoun[0] + WORDS_BEFORE) for word in (start, end + 1))
        words = ops.to_float32(band[first:stop])
        row[:heads], row[heads:] = words[:, :heads].sum(axis=0), words[:, heads:].max(axis=0, initial=0)
    return np.concatenate([np.log(both + _LEAST_ATTENTION), np.sqrt(both)], axis=1)


def _ranker_evidence(
    scores: SpanScores, pronoun: Span, candidates: Sequence[Span], words: Sequence[str]
) -> np.ndarray:
    own, others = scores.index_of[pronoun], np.array([scores.index_of[span] for span in candidates], int)
    later, earlier = np.maximum(own, others), np.minimum(own, others)
    is_the_link = scores.antecedents[later] == earlier[:, None]
    fuller = np.array([same_entity(scores, pronoun, span, words) for span in candidates])
    columns = [
        scores.scores[later, 1:].max(axis=1, where=is_the_link, initial=-_SCORE_LIMIT),
        scores.mention_scores[others],
        *logit(
            np.array([scores.same_entity[own, others], fuller, [scores.probabilities[own, 0]] * len(others)])
        ),
        fuller,
        fuller > 0.5,
        [span > pronoun for span in candidates],
        np.log1p(abs(scores.bounds[1, others] - pronoun[0])),
    ]
    return np.array(columns, float).T.clip(-_SCORE_LIMIT, _SCORE_LIMIT)


def _cluster_offsets(scores: SpanScores, pronoun: Span, candidates: Sequence[Span], size: int) -> np.ndarray:
    predicted = [
        offset for cluster in unconstrained(scores).clusters() for span in cluster for offset in span
    ]
    rows = np.zeros((len(candidates), size), np.float32)
    for row, candidate in zip(rows, candidates, strict=True):
        offsets = [*pronoun, *candidate, *predicted][:size]
        row[: len(offsets)] = offsets
    return rows
