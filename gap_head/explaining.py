"""What decided a span-ranking model's answer to a GAP row, taken from the pass that gave the answer."""

from collections.abc import Mapping, Sequence

import numpy as np

from e2e_coref.encoder.joining import WORDS_BEFORE
from e2e_coref.features import Features
from e2e_coref.scores import IMPOSSIBLE, SpanScores
from gap_head.answering import Analysis
from gap_head.questions import Question
from gap_head.scorer import PronounScorer
from gapcoref.data_prep.core.documents import Span, SpanCluster
from gapcoref.data_prep.core.gap import GapExample, TextSpan
from gapcoref.data_prep.english.phrases import stands_for
from gapcoref.data_prep.text.tokenising import TokenisedText
from gapcoref.eval.evaluation import Evidence, NameEvidence

_LEAST_ATTENTION = 0.002


def given_evidence(
    text: TokenisedText, question: Question, analysis: Analysis, scorer: PronounScorer | None
) -> Evidence | None:
    if not (scored := analysis.scored):
        return None
    if question.places is not None:
        text = TokenisedText(question.text.document, tuple(text.offsets[word] for word in question.places))
    own = _Reading(text, question.pronoun, analysis, scored.ranked)
    a, b = (
        own.name(own.fuller_forms(span), analysis.answer[analysis.mentions[span]])
        for span in question.candidates
    )
    cluster, attention = own.cluster_of(question.pronoun), own.attention(scored.features, scorer)
    return Evidence(cluster, (a, b), attention, decided_by="funnel" if scorer else "ranker")


def detected_evidence(
    example: GapExample, text: TokenisedText, analysis: Analysis, scorer: PronounScorer | None
) -> Evidence | None:
    """A name stands for its fuller forms, its parts, and any mention of the pronoun's that holds it."""
    pronoun, a, b = map(text.word_span, (example.pronoun, example.a, example.b))
    if not (pronoun and a and b and analysis.scored):
        return None
    features, _, scores, name_logits = analysis.scored
    own = _Reading(text, pronoun, analysis, scores)
    logits = {
        scores.spans[name]: float(logit)
        for each in name_logits
        if scores.spans[each.pronoun] == pronoun
        for name, logit in zip(each.names, each.logits, strict=True)
    }

    def name(span: Span) -> NameEvidence:
        forms = [
            *own.fuller_forms(span),
            *(other for other in scores.spans if _holds(span, other)),
            *(other for other in own.clusters.get(pronoun, ()) if _holds(other, span)),
        ]
        return own.name(forms, max((logits[form] for form in forms if form in logits), default=None))

    mention = analysis.mentions.get(pronoun)
    taken = analysis.clustering.spelled_out(mention)[0] if mention else None
    return Evidence(
        own.cluster_of(pronoun),
        (name(a), name(b)),
        own.attention(features, scorer),
        pruned=pronoun not in scores.index_of,
        decided_by="clusters",
        antecedent=text.text_span(taken.span) if taken else None,
        constraint=analysis.clustering.decisions[mention].constraint if mention else None,
    )


def _holds(outer: Span, inner: Span) -> bool:
    return outer[0] <= inner[0] and inner[1] <= outer[1]


class _Reading:
    """The ranker's view of one pronoun, in the offsets of the row's text."""

    def __init__(self, text: TokenisedText, pronoun: Span, analysis: Analysis, scores: SpanScores):
        self._text, self._pronoun, self._scores = text, pronoun, scores
        self.clusters: Mapping[Span, SpanCluster] = {
            span: own for own in analysis.clustering.clusters() for span in own
        }

    def cluster_of(self, span: Span) -> tuple[TextSpan, ...]:
        return tuple(map(self._text.text_span, self.clusters.get(span, ())))

    def fuller_forms(self, name: Span) -> list[Span]:
        """Those that survived pruning, the name itself included."""
        words = self._text.document.words
        return [span for span in self._scores.spans if _holds(span, name) and stands_for(span, name, words)]

    def name(self, forms: Sequence[Span], logit: float | None) -> NameEvidence:
        """Each figure is that of the name's best form."""
        if not forms:
            return NameEvidence(pruned=True)
        theirs = self.clusters.get(self._pronoun, ())
        cluster = self.cluster_of(
            max(forms, key=lambda form: (form in theirs, len(self.clusters.get(form, ()))))
        )
        scores = self._scores
        if (own := scores.index_of.get(self._pronoun)) is None:
            return NameEvidence(cluster)
        others = [scores.index_of[form] for form in forms]
        link = max(_link_score(scores, max(own, other), min(own, other)) for other in others)
        same_entity = float(scores.same_entity[own, others].max())
        return NameEvidence(cluster, link if link > IMPOSSIBLE / 2 else None, same_entity, logit)

    def attention(
        self, features: Features, scorer: PronounScorer | None
    ) -> tuple[tuple[TextSpan, float], ...]:
        """Punctuation is left out: it is where heads rest that have nothing to say."""
        start, words, heads = self._pronoun[0], features.document.words, features.attention.shape[2] // 2
        if not heads or start not in features.pronouns:
            return ()
        band = features.attention[np.searchsorted(features.pronouns, start), :, :heads].astype(np.float64)
        paid = {
            word: amount
            for word, amount in enumerate(band @ _head_weights(scorer, heads), start - WORDS_BEFORE)
            if amount > 0 and 0 <= word < len(words) and word != start and any(map(str.isalnum, words[word]))
        }
        total = sum(paid.values())
        shares = ((self._text.offsets[word], float(amount / total)) for word, amount in paid.items())
        return tuple((word, share) for word, share in shares if share >= _LEAST_ATTENTION)


def _link_score(scores: SpanScores, later: int, earlier: int) -> float:
    return float(scores.scores[later, 1:][scores.antecedents[later] == earlier].max(initial=IMPOSSIBLE))


def _head_weights(scorer: PronounScorer | None, heads: int) -> np.ndarray:
    """Most heads look at a word's neighbours, so each counts by the funnel's direct weight on it, if any."""
    if scorer and scorer.settings.input == "evidence":
        direct = np.asarray(scorer.funnel.last.kernel)[:, 0]
        weights = np.maximum(direct[scorer.evidence.paid_columns()].sum(axis=0), 0)
        if weights.any():
            return weights
    return np.ones(heads)
