"""A whole model, and what it can be asked: clusters, a choice among candidates, and GAP's rows."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import tee

import numpy as np

from e2e_coref.clustering.decoder import Clustering
from e2e_coref.long_text.segments import fits
from e2e_coref.side_heads import SideHead
from gap_head.answering import (
    GAP_SCHEME,
    Explained,
    Spans,
    decoded_distribution,
    detected_answer,
    direct_distribution,
)
from gap_head.explaining import detected_evidence, given_evidence
from gap_head.questions import Question, in_an_excerpt, prepare_rows, row_of
from gapcoref.data_prep.core.documents import Document
from gapcoref.data_prep.core.gap import GapAnswer, GapExample
from gapcoref.data_prep.text.tokenising import tokenise
from gapcoref.data_prep.utilities.progress import progress_bar
from gapcoref.draft import Request
from gapcoref.eval.evaluation import Evidence, RowExplanation
from gapcoref.pipeline import Pipeline

_Answer = tuple[GapAnswer, Callable[[], Evidence | None]]
"""With a way to its evidence, which costs nothing unless it is asked for."""


@dataclass(frozen=True)
class EditCalibration:
    """What gives an edit of rewriting its confidence. Unfitted, that is the ranker's own probability."""

    coefficients: dict[str, float] = field(default_factory=lambda: {"weakest_link": 1.0})
    threshold: float = 0.9
    """The least confidence of an edit, unless the user gives another."""
    fitted_on: str = ""


@dataclass(kw_only=True)
class Model(Pipeline):
    trained_on: dict[str, list[str]] = field(default_factory=dict)
    """By dataset, a fingerprint of each text."""
    side_heads: dict[str, SideHead] = field(default_factory=dict)
    """Its own, by name, which are stored with it. The pipeline's others are borrowed."""
    edit_calibration: EditCalibration = field(default_factory=EditCalibration)

    def cluster(self, documents: Iterable[Document], scheme: str) -> Iterator[Clustering]:
        """The entities of each document."""
        return (analysis.clustering for analysis in self.analyse(map(Request, documents), scheme))

    def choose(self, question: Question, scheme: str) -> np.ndarray:
        """The probability of each candidate, and last of none."""
        question = self._shortened(question)
        [analysis] = self.analyse([Request(question.text.document, question=question)], scheme)
        return decoded_distribution(analysis, question)

    def fill_cache(self, examples: Sequence[GapExample], description: str) -> None:
        if self.ranker.reader.encoder.cache:
            prepare_rows(self.ranker, examples, description)

    def answer(self, examples: Sequence[GapExample], spans: Spans) -> list[GapAnswer]:
        return [answer for answer, _ in self._answers(examples, spans)]

    def explain(self, examples: Sequence[GapExample], spans: Spans) -> Explained:
        return Explained.of(
            [(answer, RowExplanation(why())) for answer, why in self._answers(examples, spans)]
        )

    def _shortened(self, question: Question) -> Question:
        is_short = fits(question.text.document, self.block_words)
        return question if is_short else in_an_excerpt(self.ranker.reader, question)

    def _answers(self, examples: Sequence[GapExample], spans: Spans) -> Iterator[_Answer]:
        answer_all = self._answer_given if spans == "given" else self._answer_detected
        with progress_bar(f"Answering, spans {spans}", len(examples), unit="row") as bar:
            for answer in answer_all(examples):
                yield answer
                bar.update()

    def _answer_given(self, examples: Sequence[GapExample]) -> Iterator[_Answer]:
        every = (row_of(self.ranker, example) for example in examples)
        rows, asked = tee(row._replace(question=self._shortened(row.question)) for row in every)
        requests = (Request(row.question.text.document, question=row.question, direct=True) for row in asked)
        for row, analysis in zip(rows, self.analyse(requests, GAP_SCHEME), strict=True):
            a, b, neither = direct_distribution(self.scorer, analysis, row.question).tolist()
            answer = GapAnswer.from_probabilities(row.example.id, (a, b, neither))
            yield answer, partial(given_evidence, row.text, row.question, analysis, self.scorer)

    def _answer_detected(self, examples: Sequence[GapExample]) -> Iterator[_Answer]:
        texts = [tokenise(example.text) for example in examples]
        analyses = self.analyse((Request(text.document) for text in texts), GAP_SCHEME)
        for example, text, analysis in zip(examples, texts, analyses, strict=True):
            answer = detected_answer(example, text, analysis.clustering)
            yield answer, partial(detected_evidence, example, text, analysis, self.scorer)
