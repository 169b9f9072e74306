"""The one way from documents to clusters: encode, tag, score, average over genders, cluster."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from e2e_coref.batching import Instance
from e2e_coref.clustering.constraints import CONSTRAINTS
from e2e_coref.clustering.decoder import cluster
from e2e_coref.clustering.entities import Constraint
from e2e_coref.features import Features
from e2e_coref.gender_swap.excerpts import readings
from e2e_coref.jobs import Pending, one_ahead
from e2e_coref.long_text.segments import BLOCK_WORDS, Segment, token_cost
from e2e_coref.mentions.aliases import NO_ALIASES, Aliases
from e2e_coref.mentions.lexicon import Lexicon
from e2e_coref.names.scorer import Coefficients, shipped_coefficients
from e2e_coref.ranker import WORDS_A_BATCH, Ranker
from e2e_coref.speakers.head import SpeakerHead
from e2e_coref.tagging.parser import Parser
from e2e_coref.tagging.tagger import Tagger
from gap_head.answering import Analysis
from gap_head.rescoring import Scored, score
from gap_head.scorer import PronounScorer
from gapcoref.data_prep.utilities.grouping import groups_of
from gapcoref.draft import Draft, Request

_Batch = Sequence[tuple[Draft, Segment]]


@dataclass(kw_only=True)
class Pipeline:
    """The networks that read a text, and the settings of the steps between them."""

    ranker: Ranker
    tagger: Tagger
    parser: Parser
    speaker_head: SpeakerHead
    scorer: PronounScorer | None = None
    """The funnel, if the model was fine-tuned on GAP."""
    swaps_genders: bool = True
    constraints: Sequence[Constraint] = CONSTRAINTS
    name_coefficients: Coefficients = field(default_factory=lambda: shipped_coefficients("open"))
    """Those of the scorer of name pairs, which adds two constraints for each document."""
    block_words: int = BLOCK_WORDS
    """A longer document is read in segments."""

    def analyse(
        self, requests: Iterable[Request], scheme: str, aliases: Aliases = NO_ALIASES
    ) -> Iterator[Analysis]:
        """One analysis for each request, in order. A short text is one segment, and several share a batch."""
        drafts = (Draft(request, scheme, aliases, self) for request in requests)
        segments = ((draft, segment) for draft in drafts for segment in draft.segments())
        # The next batch is encoded meanwhile, as much of what follows has work for one core only.
        for batch, encoded in one_ahead(self._start_encoding, groups_of(segments, WORDS_A_BATCH, _cost)):
            items = [draft.tag(segment, own) for (draft, segment), own in zip(batch, encoded, strict=True)]
            for (draft, _), scored in zip(batch, self._score(items), strict=True):
                draft.add_mentions(scored)
            if self.swaps_genders:
                self._average_over_genders([draft for draft, _ in batch])
            for draft, segment in batch:
                if segment.is_last:
                    links = draft.links_with_speakers()
                    yield draft.analysis(links, cluster(links, draft.constraints))

    @cached_property
    def lexicon(self) -> Lexicon:
        return Lexicon(self.ranker.reader.encoder)

    def _start_encoding(self, batch: _Batch) -> Pending[list[Features]]:
        reader = self.ranker.reader
        return reader.start(
            [reader.prepare(own.text, draft.asked_in(own.text_words)) for draft, own in batch]
        )

    def _score(self, items: Sequence[Instance]) -> list[Scored]:
        return score(self.ranker, self.scorer, items)

    def _average_over_genders(self, drafts: Sequence[Draft]) -> None:
        """Scores both readings of each excerpt that needs it, and has its draft average them."""
        reader = self.ranker.reader
        excerpts = ((draft, excerpt) for draft in drafts for excerpt in draft.excerpts())
        for group in groups_of(excerpts, WORDS_A_BATCH // 2, lambda pair: len(pair[1].words)):
            unread = [
                (draft, excerpt, text)
                for draft, excerpt in group
                for text in readings(draft.table, excerpt)
                if text.words != draft.document.words
            ]
            encoded = reader.read([reader.prepare(text) for _, _, text in unread])
            items = [
                draft.item(own, excerpt) for (draft, excerpt, _), own in zip(unread, encoded, strict=True)
            ]
            scored = list(zip(unread, self._score(items), strict=True))
            for draft, excerpt in group:
                draft.average(excerpt, [own for (_, its, _), own in scored if its is excerpt])


def _cost(part: tuple[Draft, Segment]) -> int:
    """A long document's segment is a batch by itself, since the next one needs its mentions."""
    _, segment = part
    return token_cost(segment.text.words) + 1 if segment.is_whole else WORDS_A_BATCH
