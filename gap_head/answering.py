"""Answers a question about a pronoun, with its candidates given or detected."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from typing import Literal, NamedTuple, Protocol, Self

import numpy as np

from e2e_coref.batching import Item
from e2e_coref.decoding import Decoded, SpanScores
from e2e_coref.features import Features
from e2e_coref.gender.stated_gender import ceilings
from e2e_coref.ranker import WORDS_A_BATCH, Ranker
from gap_head.calibration import Calibration, logit
from gap_head.evidence import same_entity
from gap_head.questions import LONGEST_READ_WHOLE, Question, excerpts
from gap_head.rescoring import Judgement
from gap_head.scorer import PronounScorer
from gapcoref.data_prep.gap import GapAnswer, GapExample
from gapcoref.data_prep.grouping import groups_of
from gapcoref.data_prep.tokenising import TokenisedText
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


class Analysis(NamedTuple):
    """A document's clusters, and what led to them."""

    decoded: Decoded
    scores: SpanScores | None
    """None for a document that has no words or was read in blocks."""
    features: Features | None = None
    judgements: Sequence[Judgement] = ()


class Judged(NamedTuple):
    question: Question
    features: Features
    scores: SpanScores
    logits: np.ndarray  # [candidates], uncalibrated


def distribution(scorer: PronounScorer | None, parts: Iterable[Judged]) -> np.ndarray:
    # A candidate's logit does not depend on the other candidates.
    logits = np.concatenate([np.zeros(0), *(part.logits for part in parts)])
    return (scorer.calibration if scorer else Calibration()).distribution(logits)


def judge(
    ranker: Ranker,
    scorer: PronounScorer | None,
    questions: Iterable[Question],
    revise: Callable[[Iterable[Judged]], Iterable[Judged]] = iter,
) -> Iterator[Iterable[Judged]]:
    """Each question whole or, if its text is long, in excerpts."""
    for is_long, run in groupby(questions, lambda question: question.words > LONGEST_READ_WHOLE):
        if is_long:
            yield from (
                revise(judge_whole(ranker, scorer, excerpts(ranker.reader, question))) for question in run
            )
        else:
            yield from ([whole] for whole in revise(judge_whole(ranker, scorer, run)))


def judge_whole(
    ranker: Ranker, scorer: PronounScorer | None, questions: Iterable[Question]
) -> Iterator[Judged]:
    for question, features, scores in score_questions(ranker, questions):
        pronoun, candidates = question.pronoun, question.candidates
        if scorer:
            logits = scorer.logits(scorer.evidence.read(features, scores, pronoun, candidates))
        else:
            beliefs = [same_entity(scores, pronoun, span, features.document.words) for span in candidates]
            logits = logit(np.clip(beliefs, 1e-3, 1 - 1e-3))
        calibration = scorer.calibration if scorer else Calibration()
        most = ceilings(features.document, pronoun, candidates)
        for at in np.flatnonzero(calibration.apply(logits) > most):
            logits[at] = (most[at] - calibration.shift) / calibration.scale
        yield Judged(question, features, scores, logits)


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
