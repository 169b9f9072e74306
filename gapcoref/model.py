"""A whole model: the span ranker, rescoring by the funnel if it was fine-tuned, and decoding."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import tee

import numpy as np

from e2e_coref.decoding import Decoded, SpanScores
from e2e_coref.features import Features
from e2e_coref.gender.second_reading import Scored, SecondReading
from e2e_coref.gender.several_people import without_split_antecedents
from e2e_coref.gender.stated_gender import with_stated_genders
from e2e_coref.given_mentions import restored, stand_ins
from e2e_coref.linking.aliases import NO_ALIASES, Aliases
from e2e_coref.linking.linker import Linker
from e2e_coref.linking.rules import Rules
from e2e_coref.long_text.blocks import link_in_blocks
from e2e_coref.long_text.stretches import BLOCK_WORDS, load_of
from e2e_coref.ranker import WORDS_A_BATCH, Ranker
from e2e_coref.runtime import one_ahead
from e2e_coref.side_heads import SideHead
from e2e_coref.speakers.attribution import Attribution
from e2e_coref.speakers.head import SpeakerHead
from e2e_coref.speakers.speech import Speech
from e2e_coref.tagging.tagger import Tagger, Tagging
from gap_head.answering import (
    GAP_SCHEME,
    Analysis,
    Explained,
    Judged,
    Spans,
    detected_answer,
    distribution,
    judge,
)
from gap_head.explaining import detected_evidence, given_evidence
from gap_head.questions import Question, prepare_rows, row_of
from gap_head.rescoring import Judgement, judge_names, rescore
from gap_head.scorer import PronounScorer
from gap_head.second_reading import revise
from gapcoref.data_prep.documents import Document, Span
from gapcoref.data_prep.gap import GapAnswer, GapExample
from gapcoref.data_prep.grouping import groups_of
from gapcoref.data_prep.progress import progress_bar
from gapcoref.data_prep.tokenising import cut_sentences, tokenise
from gapcoref.eval.evaluation import Evidence, RowExplanation

_Answer = tuple[GapAnswer, Callable[[], Evidence | None]]
"""With a way to its evidence, which costs nothing unless it is asked for."""


@dataclass
class Model:
    ranker: Ranker
    scorer: PronounScorer | None = None
    trained_on: dict[str, list[str]] = field(default_factory=dict)
    """By dataset, a fingerprint of each text."""
    block_words: int = BLOCK_WORDS
    """A longer document is read in blocks of this size."""
    side_heads: dict[str, SideHead] = field(default_factory=dict)
    """By name."""
    second_reading: SecondReading | None = None
    rules: Rules = field(default_factory=Rules)

    def analyse(
        self, documents: Iterable[Document], scheme: str, aliases: Aliases = NO_ALIASES
    ) -> Iterator[Analysis]:
        """One result a document, in order, read as a stream."""
        threshold = self.ranker.threshold_in(scheme)
        groups = groups_of(documents, WORDS_A_BATCH, lambda document: load_of(document.words) + 1)
        # Much of what follows the encoder has work for one core only.
        for group, read in one_ahead(self._read_whole, groups):
            scored = iter(self._revise(self.ranker.score_features(read, scheme), scheme))
            for document in group:
                tagging, linker = self._tagging(), self.linker(document, aliases)
                if self._is_whole(document):
                    features, scores, judgements = next(scored)
                    linker.add_whole(features, scores)
                    yield _tagged(Analysis(linker.decoded(threshold), scores, features, judgements), tagging)
                else:
                    self._link_in_blocks(linker, scheme, tagging)
                    yield _tagged(Analysis(linker.decoded(threshold), None), tagging)

    def _is_whole(self, document: Document) -> bool:
        return 0 < load_of(document.words) <= self.block_words

    def _read_whole(self, documents: Sequence[Document]) -> list[Features]:
        reader = self.ranker.reader
        return reader.read([reader.prepare(document) for document in filter(self._is_whole, documents)])

    def analyse_given(
        self, documents: Iterable[Document], scheme: str, aliases: Aliases = NO_ALIASES
    ) -> Iterator[Analysis]:
        """As `analyse`, but exactly each document's own mentions are clustered."""
        for document in documents:
            is_whole = load_of(document.words) <= self.block_words
            as_read = document if is_whole else replace(document, sentences=cut_sentences(document.sentences))
            originals = stand_ins(as_read, self.ranker.settings.max_span_width)
            analysis, tagging = Analysis(Decoded((), {}), None), self._tagging()
            linker = self.linker(document, aliases)
            if originals and is_whole:
                [features] = self.ranker.reader.read([self.ranker.reader.prepare(document)])
                scores = self.ranker.score_given(features, scheme, sorted(originals))
                [(_, scores, judgements)] = self._revise([(features, scores)], scheme, given=True)
                linker.add_whole(features, scores)
                analysis = Analysis(analysis.decoded, scores, features, judgements)
            else:
                self._link_in_blocks(linker, scheme, tagging, sorted(originals))
            decoded = restored(linker.decoded(-1, may_add_spans=False), originals, document)
            yield _tagged(analysis._replace(decoded=decoded), tagging)

    def linker(self, document: Document, aliases: Aliases = NO_ALIASES) -> Linker:
        head = self.side_heads.get(SpeakerHead.name)
        attribution = Attribution(Speech(document), head if isinstance(head, SpeakerHead) else None)
        return Linker(attribution, self.rules, aliases)

    @property
    def _tagger(self) -> Tagger | None:
        return tagger if isinstance(tagger := self.side_heads.get(Tagger.name), Tagger) else None

    def _tagging(self) -> Tagging | None:
        return Tagging(self._tagger) if self._tagger else None

    def _revise_block(
        self, scheme: str, given: bool, features: Features, scores: SpanScores, first_new: int
    ) -> SpanScores:
        [(_, revised, _)] = self._revise([(features, scores)], scheme, given=given, first_new=first_new)
        return revised

    def _revise(
        self, scored: Iterable[Scored], scheme: str, *, given: bool = False, first_new: int = 0
    ) -> list[tuple[Features, SpanScores, list[Judgement]]]:
        """Rescoring, then the second reading, whose own excerpts are rescored too."""
        if tagger := self._tagger:
            scored = [(own, without_split_antecedents(own, scores, tagger)) for own, scores in scored]
        first = self._rescore_together(scored)
        if not self.second_reading:
            return first
        revised = self.second_reading.revise(
            [(features, scores) for features, scores, _ in first],
            scheme,
            lambda excerpts: [scores for _, scores, _ in self._rescore_together(excerpts)],
            given=given,
            first_new=first_new,
        )
        # Judgements name their spans by index.
        return [
            (features, new, judgements if new.spans == old.spans else [])
            for (features, old, judgements), new in zip(first, revised, strict=True)
        ]

    def _rescore_together(
        self, scored: Iterable[tuple[Features, SpanScores]]
    ) -> list[tuple[Features, SpanScores, list[Judgement]]]:
        texts = [(features, with_stated_genders(features.document, scores)) for features, scores in scored]
        if not self.scorer or not (weight := self.scorer.rescoring_weight):
            return [(features, scores, []) for features, scores in texts]
        judged = judge_names(self.scorer, texts)
        return [
            (features, rescore(scores, own, weight), own)
            for (features, scores), own in zip(texts, judged, strict=True)
        ]

    def _link_in_blocks(
        self, linker: Linker, scheme: str, tagging: Tagging | None, given: Sequence[Span] | None = None
    ) -> None:
        if not linker.document.words:
            return
        link_in_blocks(
            self.ranker,
            linker,
            scheme,
            partial(self._revise_block, scheme, given is not None),
            block_words=self.block_words,
            given=given,
            also_read=tagging.read if tagging else None,
        )

    def choose(self, question: Question) -> np.ndarray:
        """The probability of each candidate, and last of none."""
        return distribution(self.scorer, next(self._judge([question])))

    def _judge(self, questions: Iterable[Question]) -> Iterator[Iterable[Judged]]:
        if not self.second_reading:
            return judge(self.ranker, self.scorer, questions)
        return judge(self.ranker, self.scorer, questions, partial(revise, self.second_reading, self.scorer))

    def fill_cache(self, examples: Sequence[GapExample], description: str) -> None:
        if self.ranker.reader.encoder.cache:
            prepare_rows(self.ranker, examples, description)

    def answer(self, examples: Sequence[GapExample], spans: Spans) -> list[GapAnswer]:
        return [answer for answer, _ in self._answers(examples, spans)]

    def explain(self, examples: Sequence[GapExample], spans: Spans) -> Explained:
        return Explained.of(
            [(answer, RowExplanation(why())) for answer, why in self._answers(examples, spans)]
        )

    def _answers(self, examples: Sequence[GapExample], spans: Spans) -> Iterator[_Answer]:
        answer_all = self._answer_given if spans == "given" else self._answer_detected
        with progress_bar(f"Answering, spans {spans}", len(examples), unit="row") as bar:
            for answer in answer_all(examples):
                yield answer
                bar.update()

    def _answer_given(self, examples: Sequence[GapExample]) -> Iterator[_Answer]:
        rows, asked = tee(row_of(self.ranker, example) for example in examples)
        questions = (row.question for row in asked)
        # Two candidates always fit one excerpt.
        for row, [judged] in zip(rows, self._judge(questions), strict=True):
            a, b, neither = distribution(self.scorer, [judged]).tolist()
            answer = GapAnswer.from_probabilities(row.example.id, (a, b, neither))
            yield answer, partial(given_evidence, row.text, judged, self.scorer)

    def _answer_detected(self, examples: Sequence[GapExample]) -> Iterator[_Answer]:
        texts = [tokenise(example.text) for example in examples]
        analyses = self.analyse((text.document for text in texts), GAP_SCHEME)
        for example, text, analysis in zip(examples, texts, analyses, strict=True):
            answer = detected_answer(example, text, analysis.decoded)
            yield answer, partial(detected_evidence, example, text, analysis, self.scorer)


def _tagged(analysis: Analysis, tagging: Tagging | None) -> Analysis:
    """A document that came in blocks has no features, and `tagging` has read it already."""
    if not tagging:
        return analysis
    if analysis.features:
        tagging.read(analysis.features)
    tags = tagging.tags(analysis.decoded.confidence)
    return analysis._replace(decoded=replace(analysis.decoded, tags=tags))
