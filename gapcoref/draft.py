"""One document on its way through the pipeline: what is asked of it, and what is known of it so far."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain, takewhile
from typing import TYPE_CHECKING, NamedTuple

from e2e_coref.batching import Instance
from e2e_coref.clustering.constraints import name_constraints
from e2e_coref.clustering.decoder import Clustering
from e2e_coref.clustering.entities import Constraint
from e2e_coref.features import Features
from e2e_coref.gender_swap.averaging import average, pooled
from e2e_coref.gender_swap.excerpts import Excerpt, plan
from e2e_coref.long_text.context import Context, moved
from e2e_coref.long_text.segments import Segment, fits, segments_of
from e2e_coref.mentions.aliases import Aliases
from e2e_coref.mentions.given import stand_ins
from e2e_coref.mentions.mention import Links, Odds, links_among
from e2e_coref.mentions.table import MentionTable
from e2e_coref.names.scorer import NameScorer
from e2e_coref.names.uses import uses_of_names
from e2e_coref.speakers.attribution import Attribution, labelled_addressees
from e2e_coref.speakers.speech import Speech
from e2e_coref.tagging.tagged_words import TaggedWords
from gap_head.answering import Analysis, direct_odds
from gap_head.questions import Question
from gap_head.rescoring import Scored
from gapcoref.data_prep.core.documents import Document, Span
from gapcoref.data_prep.text.tokenising import cut_sentences
from gapcoref.data_prep.utilities.progress import progress_bar

if TYPE_CHECKING:
    from gapcoref.pipeline import Pipeline


class Request(NamedTuple):
    document: Document
    mentions_given: bool = False
    """Exactly the document's own mentions are clustered."""
    question: Question | None = None
    """Its pronoun and its candidates are mentions, whatever the ranker makes of them."""
    direct: bool = False
    """The funnel answers the question directly too, for which the document is read whole."""
    quotations: Sequence[Span] | None = None
    """In place of those that the quotation marks show."""


class Draft:
    def __init__(self, request: Request, scheme: str, aliases: Aliases, pipeline: "Pipeline"):
        self._request, self._scheme, self._scorer = request, scheme, pipeline.scorer
        self.document = document = request.document
        self._block_words = sys.maxsize if request.direct else pipeline.block_words
        originals = {}
        if request.mentions_given:
            is_whole = fits(document, self._block_words)
            as_read = document if is_whole else replace(document, sentences=cut_sentences(document.sentences))
            originals = stand_ins(as_read, pipeline.ranker.settings.max_span_width)
        question = request.question
        self._forced = [question.pronoun, *question.candidates] if question else list(originals)
        speech = Speech(document, request.quotations)
        self._speech, self._pipeline = speech, pipeline
        text = TaggedWords(document, pipeline.tagger, pipeline.parser)
        self.table = MentionTable(text, speech, pipeline.lexicon, aliases, originals)
        self._attribution = Attribution(speech, pipeline.speaker_head)
        self._context = Context(self._block_words)
        self._answer: Odds = {}

    def segments(self) -> Iterator[Segment]:
        if fits(self.document, self._block_words):
            yield from segments_of(self.document, self._block_words)
            return
        with progress_bar("Reading a long text", len(self.document.words), unit="word") as bar:
            for segment in segments_of(self.document, self._block_words):
                yield segment
                bar.update(len(segment.words))

    def asked_in(self, words: range) -> list[int]:
        """The word that the question asks about, if it is among these. It need not be a known pronoun."""
        question = self._request.question
        return [question.pronoun[0] - words.start] if question and question.pronoun[0] in words else []

    def tag(self, segment: Segment, encoded: Features) -> Instance:
        """Tags the next segment, and gives what the ranker is to score for it."""
        self._segment, self._features = segment, segment.own_part(encoded)
        stated = self.table.read(self._features)
        self._attribution.read(self._features)
        self._block = block = self._context.block(self._features, segment.words)
        is_given = self._request.mentions_given
        wanted = (span for span in self._forced + ([] if is_given else stated) if span[0] in segment.words)
        context_words = len(block.positions) - len(segment.words)
        forced = [moved(span, context_words - segment.words.start) for span in wanted]
        return Instance(block.features, self._scheme, block.earlier + forced, is_given, context_words)

    def add_mentions(self, scored: Scored) -> None:
        """Takes in the scores of what `tag` gave."""
        segment, table = self._segment, self.table
        self._scored = scored
        self._spans = table.add(scored.scores, self._block.positions, segment.words.start)
        if not segment.is_last:
            self._context.remember(
                self._features, segment.words, {span: table.by_span[span] for span in self._spans}
            )
        self._answer = self._direct_odds(scored, segment.words)

    def excerpts(self) -> list[Excerpt]:
        """Those of the latest segment that are to be read with both genders."""
        return plan(self.table, self._spans, list(self._answer))

    def item(self, encoded: Features, excerpt: Excerpt) -> Instance:
        """What the ranker is to score for one reading of an excerpt."""
        spans = [moved(span, -excerpt.words.start) for span in self._spans_in(excerpt)]
        return Instance(encoded, self._scheme, spans, only_forced=self._request.mentions_given)

    def average(self, excerpt: Excerpt, readings: Sequence[Scored]) -> None:
        """With one reading, the other is the whole text as it was first read."""
        table, start = self.table, excerpt.words.start
        readings = [self._scored, *readings][-2:]
        known = {moved(span, -start): table.by_span[span] for span in self._spans_in(excerpt)}
        question = self._request.question
        if self._answer and question and table.by_span[question.pronoun] in excerpt.pronouns:
            answers = [self._direct_odds(own, excerpt.words) for own in readings]
            self._answer = pooled(self._answer, answers, excerpt, table.links)
        average(table.links, excerpt, [links_among(own.scores, known) for own in readings])

    @cached_property
    def constraints(self) -> list[Constraint]:
        """The pipeline's, and those of this document's names. All segments must have been read."""
        is_proper = list(map(self.table.text.is_proper, range(len(self.document.words))))
        scorer = NameScorer(uses_of_names(self._speech, is_proper), self._pipeline.name_coefficients)
        return [*self._pipeline.constraints, *name_constraints(scorer, self.table.links)]

    def links_with_speakers(self) -> Links:
        """Of every mention, once all segments are read, and of each speaker and addressee."""
        table = self.table
        if self._request.mentions_given:  # One for which no span can stand in stays alone.
            unranked = set(chain(*self.document.clusters)) - {own.span for own in table.by_span.values()}
            table.links |= {own: {} for own in table.describe(dict.fromkeys(sorted(unranked), 0.0))}
        quoted = self._attribution.links(table.links, table.text.tags(), self.constraints)
        return labelled_addressees(table.labels) | table.links | quoted

    def analysis(self, links: Links, clustering: Clustering) -> Analysis:
        return Analysis(
            clustering=clustering,
            links=links,
            constraints=self.constraints,
            tags=self.table.text.tags(),
            speakers=self._attribution.speakers,
            head_weights=self.table.head_weights,
            scored=self._scored if self._segment.is_whole else None,
            answer=self._answer,
        )

    def _spans_in(self, excerpt: Excerpt) -> list[Span]:
        latest = takewhile(lambda span: span[0] >= excerpt.words.start, reversed(self.table.by_span))
        return [span for span in latest if excerpt.holds(span)][::-1]

    def _direct_odds(self, scored: Scored, words: range) -> Odds:
        """For the question's candidates among these words, which `scored` is of."""
        question = self._request.question
        if not (question and self._request.direct):
            return {}
        inside = [span for span in question.candidates if span[0] in words and span[1] in words]
        pronoun, *candidates = (moved(span, -words.start) for span in (question.pronoun, *inside))
        odds = direct_odds(self._scorer, scored, pronoun, candidates).tolist()
        return dict(zip(map(self.table.by_span.__getitem__, inside), odds, strict=True))
