"""The span-ranking model, ready to use: its features, its network and its singleton threshold."""

from collections.abc import Iterable, Sequence
from itertools import compress

import numpy as np

from e2e_coref.batching import Instance, make_batch
from e2e_coref.encoder.encoder import Encoder
from e2e_coref.features import FeatureReader, Prepared
from e2e_coref.mentions.given import as_mentions
from e2e_coref.network import SpanRankingNetwork
from e2e_coref.scores import IMPOSSIBLE, SpanScores
from e2e_coref.settings import RankerSettings
from e2e_coref.weights import frozen_weights
from gapcoref.data_prep.core.documents import Document

WORDS_A_BATCH = 1500


class Ranker:
    def __init__(self, encoder: Encoder, settings: RankerSettings, *, frozen: bool = False):
        """`frozen`, it predicts in NumPy. A user's extra scorer is written in TensorFlow, so it cannot be."""
        self.settings = settings
        self.reader = FeatureReader(encoder, settings)
        with frozen_weights(frozen and not settings.extra_scorers):
            self.network = SpanRankingNetwork(settings, self.reader.sizes)
        self.singleton_threshold = 0.5
        self.default_scheme = "ontonotes"
        self._rank = self.network.predictor()

    def score(self, items: Sequence[Instance]) -> list[SpanScores]:
        """One pass over the items together. None affects another's scores."""
        has_spans = [
            bool(item.forced if item.only_forced else item.features.document.words) for item in items
        ]
        scored = iter(self._score(list(compress(items, has_spans))) if any(has_spans) else ())
        return [next(scored) if has else SpanScores.empty() for has in has_spans]

    def _score(self, items: Sequence[Instance]) -> list[SpanScores]:
        batch = make_batch(items, self.settings)
        ranking = self._rank(batch)
        starts, ends = batch.starts[ranking.kept], batch.ends[ranking.kept]
        offsets = np.cumsum([0, *(len(item.features.document.words) for item in items)])
        bounds = np.searchsorted(starts, offsets)
        results = []
        for item, offset, first, stop in zip(items, offsets, bounds, bounds[1:], strict=False):
            own = slice(first, stop)
            real = ranking.scores[own, 1:] > IMPOSSIBLE / 2
            spans = zip((starts[own] - offset).tolist(), (ends[own] - offset).tolist(), strict=True)
            scores = SpanScores(
                spans=tuple(spans),
                mention_scores=ranking.mention_scores[ranking.kept[own]],
                head_weights=ranking.head_weights[own],
                vectors=ranking.span_vectors[own],
                antecedents=np.where(real, ranking.antecedents[own] - first, 0),
                scores=ranking.scores[own],
            )
            results.append(as_mentions(scores) if item.only_forced else scores)
        return results

    def threshold_in(self, scheme: str) -> float | None:
        """The singleton threshold, if the scheme has singletons."""
        return self.singleton_threshold if scheme == "litbank" else None

    def prepare_corpus(self, documents: Iterable[Document], description: str) -> list[Prepared]:
        """The documents that have words, with their features in the cache."""
        texts = [self.reader.prepare(document) for document in documents if document.words]
        self.reader.fill_cache(texts, description)
        return texts
