"""Answers a question about a pronoun, with its candidates given or detected."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Literal, Protocol

import numpy as np

from e2e_coref.batching import Item
from e2e_coref.decoding import Decoded, SpanScores
from e2e_coref.features import Features
from e2e_coref.ranker import WORDS_A_BATCH, Ranker
from gap_head.calibration import Calibration, logit
from gap_head.evidence import same_entity
from gap_head.questions import LONGEST_READ_WHOLE, Question, excerpts
from gap_head.scorer import PronounScorer
from gapcoref.data_prep.gap import GapAnswer, GapExample
from gapcoref.data_prep.grouping import groups_of
from gapcoref.data_prep.tokenising import TokenisedText

GAP_SCHEME = "ontonotes"
Spans = Literal["given", "detected"]


class Answerer(Protocol):
    """Any model that answers GAP rows: a span ranker, the ensemble or a baseline."""

    trained_on: dict[str, list[str]]

    def fill_cache(self, examples: Sequence[GapExample], description: str) -> None: ...

    def answer(self, examples: Sequence[GapExample], spans: Spans) -> list[GapAnswer]: ...


def choose(
    ranker: Ranker, scorer: PronounScorer | None, questions: Iterable[Question]
) -> Iterator[np.ndarray]:
    """For each question, the probability of each candidate and last of none."""
    calibration = scorer.calibration if scorer else Calibration()
    for is_long, run in groupby(questions, lambda question: question.words > LONGEST_READ_WHOLE):
        if not is_long:
            yield from map(calibration.distribution, _logits(ranker, scorer, run))
            continue
        for question in run:
            # A candidate's logit does not depend on the other candidates.
            parts = _logits(ranker, scorer, excerpts(ranker.reader, question))
            yield calibration.distribution(np.concatenate([np.zeros(0), *parts]))


def _logits(
    ranker: Ranker, scorer: PronounScorer | None, questions: Iterable[Question]
) -> Iterator[np.ndarray]:
    for (_, pronoun, candidates), features, scores in score_questions(ranker, questions):
        if scorer:
            yield scorer.logits(scorer.evidence.read(features, scores, pronoun, candidates))
        else:
            beliefs = [same_entity(scores, pronoun, span, features.document.words) for span in candidates]
            yield logit(np.clip(beliefs, 1e-3, 1 - 1e-3))


def detected_answer(example: GapExample, text: TokenisedText, decoded: Decoded) -> GapAnswer:
    return GapAnswer.from_clusters(example, (map(text.text_span, cluster) for cluster in decoded.clusters))


def score_questions(
    ranker: Ranker, questions: Iterable[Question]
) -> Iterator[tuple[Question, Features, SpanScores]]:
    """Ranks each text with the pronoun and the candidates kept, even where pruning would drop them."""
    for group in groups_of(questions, WORDS_A_BATCH, lambda question: question.words):
        features = ranker.reader.read([question.text for question in group])
        items = [
            Item(own, GAP_SCHEME, (question.pronoun, *question.candidates))
            for own, question in zip(features, group, strict=True)
        ]
        yield from zip(group, features, ranker.score(items), strict=True)
