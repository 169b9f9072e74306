"""Answers a question about a pronoun, with its candidates given or detected."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, Protocol, Self

import numpy as np

from e2e_coref.batching import Instance
from e2e_coref.clustering.decoder import Clustering
from e2e_coref.clustering.entities import Constraint
from e2e_coref.features import Features
from e2e_coref.mentions.mention import Links, Odds, TaggedMention
from e2e_coref.ranker import WORDS_A_BATCH, Ranker
from e2e_coref.scores import SpanScores
from gap_head.calibration import Calibration, logit
from gap_head.evidence import same_entity
from gap_head.questions import Question
from gap_head.rescoring import Scored
from gap_head.scorer import PronounScorer
from gapcoref.data_prep.core.documents import Span
from gapcoref.data_prep.core.gap import GapAnswer, GapExample
from gapcoref.data_prep.core.tags import Tags
from gapcoref.data_prep.english.phrases import stands_for
from gapcoref.data_prep.text.tokenising import TokenisedText
from gapcoref.data_prep.utilities.grouping import groups_of
from gapcoref.eval.evaluation import RowExplanation

GAP_SCHEME = "ontonotes"
Spans = Literal["given", "detected"]


class Explained(NamedTuple):
    answers: list[GapAnswer]
    explanations: dict[str, RowExplanation]
    """By ID."""

    @classmethod
    def of(cls, rows: Sequence[tuple[GapAnswer, RowExplanation]]) -> Self:
        """Of rows with one ID, the first is the one that is scored."""
        return cls([answer for answer, _ in rows], {answer.id: why for answer, why in reversed(rows)})


class Answerer(Protocol):
    """Any model that answers GAP rows: a span ranker, the ensemble or a baseline."""

    trained_on: dict[str, list[str]]

    def fill_cache(self, examples: Sequence[GapExample], description: str) -> None: ...

    def answer(self, examples: Sequence[GapExample], spans: Spans) -> list[GapAnswer]: ...

    def explain(self, examples: Sequence[GapExample], spans: Spans) -> Explained:
        """The same answers, from one pass that also keeps what decided them."""


@dataclass(frozen=True)
class Analysis:
    """What the pipeline found in a document, and what led to it."""

    clustering: Clustering
    links: Links
    """What the decoder was given."""
    constraints: Sequence[Constraint]
    tags: Tags
    speakers: Sequence[TaggedMention]
    """The implicit speaker of each quotation."""
    head_weights: Mapping[TaggedMention, np.ndarray]
    scored: Scored | None
    """None for a document that was read in segments."""
    answer: Odds
    """The funnel's direct log odds for each candidate of a question, if they were asked for."""

    @cached_property
    def mentions(self) -> dict[Span, TaggedMention]:
        return {mention.span: mention for mention in self.links if mention.kind != "implicit"}


def direct_odds(
    scorer: PronounScorer | None, scored: Scored, pronoun: Span, candidates: Sequence[Span]
) -> np.ndarray:
    """The funnel's calibrated log odds for each candidate; without a funnel, the ranker's."""
    features, ranked = scored.features, scored.ranked
    if scorer:
        return scorer.calibration.apply(
            scorer.logits(scorer.evidence.read(features, ranked, pronoun, candidates))
        )
    probabilities = [same_entity(ranked, pronoun, span, features.document.words) for span in candidates]
    return logit(np.clip(probabilities, 1e-3, 1 - 1e-3))


def direct_distribution(scorer: PronounScorer | None, analysis: Analysis, question: Question) -> np.ndarray:
    """GAP's given setting: the probability of each candidate, and last of none, by the funnel's answer."""
    odds = np.array([analysis.answer[analysis.mentions[span]] for span in question.candidates])
    return Calibration(doubt=scorer.calibration.doubt if scorer else 0).distribution(odds)


def decoded_distribution(analysis: Analysis, question: Question) -> np.ndarray:
    """The decoder's probability that the pronoun joins each candidate's entity, and last none of them."""
    clustering, pronoun = analysis.clustering, analysis.mentions[question.pronoun]
    own = clustering.entity_of[pronoun]
    is_new = 1 - sum(clustering.decisions[pronoun].probabilities.values())

    def probability(candidate: TaggedMention) -> float:
        forms = [other for other in analysis.mentions.values() if _is_form_of(other, candidate, question)]
        entities = {clustering.entity_of[form] for form in forms}
        back = sum(clustering.probability_of_joining(pronoun, entity) for entity in entities)
        # A candidate that follows the pronoun makes the link itself.
        later = (form for form in forms if form.span > pronoun.span)
        return back + is_new * max(
            (clustering.probability_of_joining(form, own) for form in later), default=0
        )

    shares = np.array([probability(analysis.mentions[span]) for span in question.candidates], float)
    shares /= max(1, shares.sum())
    return np.append(shares, max(0, 1 - shares.sum()))


def _is_form_of(mention: TaggedMention, candidate: TaggedMention, question: Question) -> bool:
    """True of "the pilot" and "the pilot in black" for "pilot", and of "Queen Mary" for "Mary"."""
    is_alike = (mention.head, mention.number) == (candidate.head, candidate.number)
    return is_alike or stands_for(mention.span, candidate.span, question.text.document.words)


def answers_from(examples: Iterable[GapExample], distributions: np.ndarray) -> list[GapAnswer]:
    """Each row's answer, from the probabilities [rows, 3] of A, B and neither."""
    return [
        GapAnswer.from_probabilities(example.id, (a, b, neither))
        for example, (a, b, neither) in zip(examples, distributions.tolist(), strict=True)
    ]


def detected_answer(example: GapExample, text: TokenisedText, clustering: Clustering) -> GapAnswer:
    return GapAnswer.from_clusters(example, (map(text.text_span, own) for own in clustering.clusters()))


def score_questions(
    ranker: Ranker, questions: Iterable[Question]
) -> Iterator[tuple[Question, Features, SpanScores]]:
    """Ranks each text with the pronoun and the candidates kept, even where pruning would drop them."""
    for group in groups_of(questions, WORDS_A_BATCH, lambda question: question.words):
        features = ranker.reader.read([question.text for question in group])
        items = [
            Instance(own, GAP_SCHEME, (question.pronoun, *question.candidates))
            for own, question in zip(features, group, strict=True)
        ]
        yield from zip(group, features, ranker.score(items), strict=True)
