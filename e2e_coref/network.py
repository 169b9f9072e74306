"""The span-ranking network (Lee et al. 2017; Lee, He and Zettlemoyer 2018), from words to link scores."""

from typing import NamedTuple

from e2e_coref import ops
from e2e_coref.batching import Batch
from e2e_coref.features import FeatureSizes
from e2e_coref.layers.antecedent_scorer import AntecedentScorer
from e2e_coref.layers.basic import Block
from e2e_coref.layers.bilstm import StackedBiLstm
from e2e_coref.layers.coarse_to_fine import Candidates, CoarseToFine
from e2e_coref.layers.extra_scorers import Pairs, build_extra_scorers
from e2e_coref.layers.headedness import Headedness
from e2e_coref.layers.mention_scorer import MentionScorer
from e2e_coref.layers.pair_features import PairFeatures
from e2e_coref.layers.refinement import Refinement
from e2e_coref.layers.span_pruning import prune_spans
from e2e_coref.layers.spans import KeptSpans, SpanVectors
from e2e_coref.layers.words import WordVectors
from e2e_coref.ops import Tensor
from e2e_coref.scores import IMPOSSIBLE
from e2e_coref.settings import RankerSettings


class Ranking(NamedTuple):
    mention_outputs: Tensor  # [spans, outputs] of every candidate span
    mention_scores: Tensor  # [spans] the output of its document's scheme
    kept: Tensor  # [K] indices of candidate spans
    head_weights: Tensor  # [K, W]
    span_vectors: Tensor  # [K, D] before refinement
    antecedents: Tensor  # [K, C] indices of kept spans
    scores: Tensor  # [K, 1 + C]
    coarse_scores: Tensor  # [K, K] of every pair, in the second pruning


class SpanRankingNetwork(Block):
    def __init__(self, settings: RankerSettings, sizes: FeatureSizes):
        super().__init__()
        self.settings = settings
        self.words = WordVectors(settings, sizes)
        self.context = StackedBiLstm(settings, self.words.size)
        self.headedness = Headedness(settings, self.context.size)
        head_size = self.words.lexical_size if settings.head_over == "static" else self.words.size
        self.spans = SpanVectors(settings, self.context.size, head_size)
        self.mentions = MentionScorer(settings, self.spans.size)
        self.coarse = CoarseToFine(settings, self.spans.size)
        self.pair_features = PairFeatures(settings, sizes.heads)
        self.fine = AntecedentScorer(settings, self.spans.size, self.pair_features.size)
        self.refinement = Refinement(self.spans.size) if settings.refinements else None
        self.extra_scorers = build_extra_scorers(settings, self.spans.size)

    def call(self, batch: Batch, training: bool) -> Ranking:
        words, lexical = self.words(batch, training)
        context = self.context(words, batch.packed, training)
        head_weights = self.headedness(context, training)
        parts = self.spans.parts(context, lexical if self.settings.head_over == "static" else words)

        mention_outputs = self.mentions(parts, head_weights, batch, training)
        mention_scores = _in_own_scheme(mention_outputs, batch.starts, batch)
        indices = prune_spans(mention_scores, batch, self.settings, training)

        starts, ends = ops.gather(batch.starts, indices), ops.gather(batch.ends, indices)
        width = self.settings.max_span_width
        kept_weights = ops.gather(ops.reshape(head_weights, (-1, width)), starts * width + ends - starts)
        kept = KeptSpans(starts, ends, starts + ops.argmax(kept_weights, axis=1))
        spans = self.spans(parts, kept_weights, starts, ends)

        coarse = self.coarse(spans, ops.gather(mention_scores, indices), kept, batch, training)
        candidates = self.coarse.choose(coarse, kept, batch)
        scores = self._link_scores(spans, coarse, candidates, kept, batch, training)
        antecedents, coarse_scores = candidates.antecedents, candidates.coarse_scores
        return Ranking(
            mention_outputs, mention_scores, indices, kept_weights, spans, antecedents, scores, coarse_scores
        )

    def _link_scores(
        self,
        spans: Tensor,
        coarse: Tensor,
        candidates: Candidates,
        kept: KeptSpans,
        batch: Batch,
        training: bool,
    ) -> Tensor:
        antecedents = candidates.antecedents
        features = self.pair_features(batch, kept, antecedents, self.fine.features)

        def score(spans: Tensor, coarse: Tensor) -> Tensor:
            links = ops.gather_in_rows(coarse, antecedents)
            links += self.fine(spans, antecedents, features, training)
            for extra in self.extra_scorers:
                links += extra(
                    Pairs(spans, ops.gather(spans, antecedents), antecedents, kept, batch), training
                )
            return ops.prepend_zeros(ops.where(candidates.real, links, IMPOSSIBLE), axis=1)

        scores = score(spans, coarse)
        if self.refinement is None:
            return scores
        for _ in range(self.settings.refinements):
            spans = self.refinement(spans, antecedents, scores)
            if self.settings.refine_all_scores:
                mention_scores = _in_own_scheme(self.mentions.of_vectors(spans, training), kept.starts, batch)
                coarse = self.coarse(spans, mention_scores, kept, batch, training)
            scores = score(spans, coarse)
        return scores


def _in_own_scheme(outputs: Tensor, starts: Tensor, batch: Batch) -> Tensor:
    return ops.gather_in_rows(outputs, ops.gather(batch.scheme, starts)[:, None])[:, 0]
