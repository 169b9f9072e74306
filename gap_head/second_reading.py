"""The second reading of a pronoun whose candidates are given."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from e2e_coref.gender.clues import Clues
from e2e_coref.gender.excerpts import Excerpt, around, is_plural_they, kind_of, readings
from e2e_coref.gender.pooling import FirstReading, Standing, log_odds, pooled
from e2e_coref.gender.second_reading import SecondReading, moved_into
from e2e_coref.ops import softmax
from e2e_coref.ranker import WORDS_A_BATCH, Ranker
from gap_head.answering import Judged, judge_whole
from gap_head.calibration import Calibration
from gap_head.questions import Question
from gap_head.scorer import PronounScorer
from gapcoref.data_prep.grouping import groups_of


class _Plan(NamedTuple):
    standing: Standing
    inside: np.ndarray
    """Which candidates lie in the excerpt."""
    questions: list[Question | None]
    """For each reading; None where the first reading is that one."""


def revise(second: SecondReading, scorer: PronounScorer | None, judged: Iterable[Judged]) -> Iterator[Judged]:
    ranker, calibration = second.ranker, scorer.calibration if scorer else Calibration()
    for group in groups_of(judged, WORDS_A_BATCH, lambda each: each.question.words):
        plans = [_plan(second.clues(each.features.document), ranker, each) for each in group]
        asked = [question for plan in plans if plan for question in plan.questions if question]
        answers = judge_whole(ranker, scorer, asked)
        for first, plan in zip(group, plans, strict=True):
            if not plan:
                yield first
                continue
            odds = np.zeros((2, len(first.logits)))
            odds[:, plan.inside] = [(next(answers) if each else first).logits for each in plan.questions]
            before = softmax(np.append(0, calibration.apply(first.logits)), axis=0)
            after = log_odds(pooled(before, calibration.apply(odds), plan.standing))
            yield first._replace(logits=(after - calibration.shift) / calibration.scale)


def _plan(clues: Clues, ranker: Ranker, first: Judged) -> _Plan | None:
    (pronoun, end), candidates = first.question.pronoun, first.question.candidates
    if pronoun != end or not (kind := kind_of(clues, pronoun)):
        return None
    if kind == "they" and is_plural_they(clues, first.scores, pronoun):
        return None
    wanted = [span for span in candidates if kind != "he or she" or not clues.is_gendered(span)]
    if not wanted:
        return None
    edges = [pronoun, *(word for span in wanted for word in span)]
    excerpt = Excerpt(kind, around(clues, kind, min(edges), max(edges)), (pronoun,))
    standing = FirstReading(clues, first.scores).standing(excerpt, pronoun, candidates)
    if not standing.reread.any():
        return None
    [asked], moved = moved_into(excerpt, [(pronoun, pronoun)]), tuple(moved_into(excerpt, candidates))
    questions = [
        None if each.words == clues.document.words else Question(ranker.reader.prepare(each), asked, moved)
        for each in readings(clues, excerpt)
    ]
    inside = np.array([bool(moved_into(excerpt, [span])) for span in candidates])
    return _Plan(standing, inside, questions)
