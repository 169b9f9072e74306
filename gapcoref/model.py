"""A whole model: the span ranker, rescoring by the funnel if it was fine-tuned, and decoding."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import NamedTuple

from e2e_coref.decoding import Decoded, SpanScores, with_speakers_apart
from e2e_coref.features import Features
from e2e_coref.long_text.blocks import decode_in_blocks
from e2e_coref.long_text.stretches import BLOCK_WORDS, load_of
from e2e_coref.ranker import WORDS_A_BATCH, Ranker
from gap_head.answering import GAP_SCHEME, Spans, choose, detected_answer
from gap_head.questions import prepare_rows, row_of
from gap_head.rescoring import judge_names, rescore
from gap_head.scorer import PronounScorer
from gapcoref.data_prep.documents import Document
from gapcoref.data_prep.gap import GapAnswer, GapExample
from gapcoref.data_prep.grouping import groups_of
from gapcoref.data_prep.progress import progress_bar
from gapcoref.data_prep.tokenising import tokenise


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

    def analyse(self, documents: Iterable[Document], scheme: str) -> Iterator[Analysis]:
        """One result a document, in order, read as a stream."""
        for group in groups_of(documents, WORDS_A_BATCH, lambda document: load_of(document.words) + 1):
            whole = [0 < load_of(document.words) <= self.block_words for document in group]
            texts = map(self.ranker.reader.prepare, compress(group, whole))
            scored = iter(self._rescore_together(self.ranker.score_texts(texts, scheme)))
            for document, is_whole in zip(group, whole, strict=True):
                if is_whole:
                    scores = next(scored)
                    yield Analysis(self.ranker.decode(scores, scheme), scores)
                else:
                    yield Analysis(self._decode_in_blocks(document, scheme), None)

    def _rescore(self, features: Features, scores: SpanScores) -> SpanScores:
        return self._rescore_together([(features, scores)])[0]

    def _rescore_together(self, scored: Iterable[tuple[Features, SpanScores]]) -> list[SpanScores]:
        texts = [(features, with_speakers_apart(scores, features.document)) for features, scores in scored]
        if not self.scorer or not (weight := self.scorer.rescoring_weight):
            return [scores for _, scores in texts]
        judged = judge_names(self.scorer, texts)
        return [rescore(scores, own, weight) for (_, scores), own in zip(texts, judged, strict=True)]

    def _decode_in_blocks(self, document: Document, scheme: str) -> Decoded:
        if not document.words:
            return Decoded((), {})
        return decode_in_blocks(self.ranker, document, scheme, self._rescore, block_words=self.block_words)

    def fill_cache(self, examples: Sequence[GapExample], description: str) -> None:
        if self.ranker.reader.encoder.cache:
            prepare_rows(self.ranker, examples, description)

    def answer(self, examples: Sequence[GapExample], spans: Spans) -> list[GapAnswer]:
        answers = []
        answer_all = self._answer_given if spans == "given" else self._answer_detected
        with progress_bar(f"Answering, spans {spans}", len(examples), unit="row") as bar:
            for answer in answer_all(examples):
                answers.append(answer)
                bar.update()
        return answers

    def _answer_given(self, examples: Sequence[GapExample]) -> Iterator[GapAnswer]:
        questions = (row_of(self.ranker, example).question for example in examples)
        for example, (a, b, neither) in zip(
            examples, choose(self.ranker, self.scorer, questions), strict=True
        ):
            yield GapAnswer.from_probabilities(example.id, (float(a), float(b), float(neither)))

    def _answer_detected(self, examples: Sequence[GapExample]) -> Iterator[GapAnswer]:
        texts = [tokenise(example.text) for example in examples]
        analyses = self.analyse((text.document for text in texts), GAP_SCHEME)
        for example, text, analysis in zip(examples, texts, analyses, strict=True):
            yield detected_answer(example, text, analysis.decoded)
