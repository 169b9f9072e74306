"""A whole resolver: the span ranker, and the pronoun scorer if it was fine-tuned."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import compress, groupby
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import logit

from e2e_coref.batching import Item
from e2e_coref.decoding import Decoded, SpanScores, with_speakers_apart
from e2e_coref.features import Features
from e2e_coref.long_text.blocks import decode_in_blocks
from e2e_coref.long_text.stretches import BLOCK_WORDS, load_of
from e2e_coref.ranker import WORDS_A_BATCH, Ranker
from gap_head.calibration import Calibration
from gap_head.evidence import same_entity
from gap_head.questions import LONGEST_READ_WHOLE, Question, ask_of_example, excerpts
from gap_head.rescoring import judge_names_together, rescore
from gap_head.scorer import PronounScorer
from gapcoref.data_prep.documents import Document
from gapcoref.data_prep.gap import GapAnswer, GapExample
from gapcoref.data_prep.grouping import groups_of
from gapcoref.data_prep.progress import progress_bar
from gapcoref.data_prep.tokenising import TokenisedText, tokenise

GAP_SCHEME = "ontonotes"


class Analysis(NamedTuple):
    decoded: Decoded
    scores: SpanScores | None
    """None for a document that has no words or was read in blocks."""


@dataclass
class Model:
    ranker: Ranker
    scorer: PronounScorer | None = None
    trained_on: dict[str, list[str]] = field(default_factory=dict)
    """By dataset, a fingerprint of each text."""
    block_words: int = BLOCK_WORDS
    """A longer document is read in blocks of this size."""

    def analyse(
        self, documents: Iterable[Document], scheme: str, *, cached: bool = False
    ) -> Iterator[Analysis]:
        """One result a document, in order, read as a stream."""
        for group in groups_of(documents, WORDS_A_BATCH, lambda document: load_of(document.words) + 1):
            whole = [0 < load_of(document.words) <= self.block_words for document in group]
            texts = map(self.ranker.reader.prepare, compress(group, whole))
            scored = iter(self._rescore_together(self.ranker.score_texts(texts, scheme, cached=cached)))
            for document, is_whole in zip(group, whole, strict=True):
                if is_whole:
                    scores = next(scored)
                    yield Analysis(self.ranker.decode(scores, scheme), scores)
                else:
                    yield Analysis(self._decode_in_blocks(document, scheme, cached), None)

    def _rescore(self, features: Features, scores: SpanScores) -> SpanScores:
        return self._rescore_together([(features, scores)])[0]

    def _rescore_together(self, scored: Iterable[tuple[Features, SpanScores]]) -> list[SpanScores]:
        texts = [(features, with_speakers_apart(scores, features.document)) for features, scores in scored]
        if not self.scorer or not (weight := self.scorer.rescoring_weight):
            return [scores for _, scores in texts]
        judged = judge_names_together(self.scorer, texts)
        return [rescore(scores, own, weight) for (_, scores), own in zip(texts, judged, strict=True)]

    def _decode_in_blocks(self, document: Document, scheme: str, cached: bool) -> Decoded:
        if not document.words:
            return Decoded((), {})
        return decode_in_blocks(
            self.ranker, document, scheme, self._rescore, block_words=self.block_words, cached=cached
        )

    def choose(self, questions: Iterable[Question], *, cached: bool = False) -> Iterator[np.ndarray]:
        """For each question, the probability of each candidate and last of none."""
        calibration = self.scorer.calibration if self.scorer else Calibration()
        for is_long, run in groupby(questions, lambda question: question.words > LONGEST_READ_WHOLE):
            if not is_long:
                yield from map(calibration.distribution, self._logits(run, cached))
                continue
            for question in run:
                # A candidate's logit does not depend on the other candidates.
                parts = self._logits(excerpts(self.ranker.reader, question), cached)
                yield calibration.distribution(np.concatenate([np.zeros(0), *parts]))

    def _logits(self, questions: Iterable[Question], cached: bool) -> Iterator[np.ndarray]:
        for question, features, scores in score_questions(self.ranker, questions, cached=cached):
            _, pronoun, candidates = question
            if self.scorer:
                yield self.scorer.logits(self.scorer.evidence.read(features, scores, pronoun, candidates))
            else:
                beliefs = [same_entity(scores, pronoun, span, features.document.words) for span in candidates]
                yield logit(np.clip(beliefs, 1e-3, 1 - 1e-3))

    def answer(
        self, examples: Sequence[GapExample], spans: Literal["given", "detected"], *, cached: bool = False
    ) -> list[GapAnswer]:
        answers = []
        answer_all = self._answer_given if spans == "given" else self._answer_detected
        with progress_bar(f"Answering, spans {spans}", len(examples), unit="row") as bar:
            for answer in answer_all(examples, cached):
                answers.append(answer)
                bar.update()
        return answers

    def _answer_given(self, examples: Sequence[GapExample], cached: bool) -> Iterator[GapAnswer]:
        questions = (ask_of_example(self.ranker, example) for example in examples)
        for example, (a, b, neither) in zip(examples, self.choose(questions, cached=cached), strict=True):
            yield GapAnswer.from_probabilities(example.id, (float(a), float(b), float(neither)))

    def _answer_detected(self, examples: Sequence[GapExample], cached: bool) -> Iterator[GapAnswer]:
        texts = [tokenise(example.text) for example in examples]
        analyses = self.analyse((text.document for text in texts), GAP_SCHEME, cached=cached)
        for example, text, analysis in zip(examples, texts, analyses, strict=True):
            yield detected_answer(example, text, analysis.decoded)


def detected_answer(example: GapExample, text: TokenisedText, decoded: Decoded) -> GapAnswer:
    return GapAnswer.from_clusters(example, (map(text.text_span, cluster) for cluster in decoded.clusters))


def score_questions(
    ranker: Ranker, questions: Iterable[Question], *, cached: bool
) -> Iterator[tuple[Question, Features, SpanScores]]:
    """Ranks each text with the pronoun and the candidates kept, even where pruning would drop them."""
    for group in groups_of(questions, WORDS_A_BATCH, lambda question: question.words):
        features = ranker.reader.read([question.text for question in group], cached=cached)
        items = [
            Item(own, GAP_SCHEME, (question.pronoun, *question.candidates))
            for own, question in zip(features, group, strict=True)
        ]
        yield from zip(group, features, ranker.score(items), strict=True)
