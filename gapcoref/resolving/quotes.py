"""Quotations and their speakers, as a result shows them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from gap_head.answering import Analysis
from gapcoref.resolving.mentions import Cluster, clusters_of
from gapcoref.resolving.passages import Passage


@dataclass(frozen=True, slots=True)
class Quote:
    """A quotation, with the speaker that it is attributed to.

    Attributes:
        start: The offset of its opening quotation mark.
        end: The offset just after its last character.
        text: The quotation, with its quotation marks.
        speaker: The speaker's cluster. It is None if the speaker is not known, or if nobody says the words,
            as with a title.
        cluster: The speaker's index in `Resolution.clusters`. It may be None for a speaker who is mentioned
            only once.
        confidence: The probability that this is the speaker, or 0 if there is none.

    Example:
        >>> [quote] = gapcoref.load().resolve('"I have the map," said Ann.').quotes
        >>> quote.text, quote.speaker.main.text
        ('"I have the map,"', 'Ann')
    """

    start: int
    end: int
    text: str
    speaker: Cluster | None
    cluster: int | None
    confidence: float

    def __str__(self) -> str:
        return self.text

    def to_json(self) -> dict[str, Any]:
        return {
            "start": self.start,
            "end": self.end,
            "text": self.text,
            "speaker": self.speaker.main.to_json() if self.speaker else None,
            "cluster": self.cluster,
            "confidence": self.confidence,
        }


def quotes_of(passage: Passage, analysis: Analysis, clusters: Sequence[Cluster]) -> tuple[Quote, ...]:
    """Gives the quotations of an analysis with their speakers. `clusters` must be of the same analysis."""
    if not analysis.speakers:
        return ()
    clustering, text_span = analysis.clustering, passage.tokenised.text_span
    index_of = {(m.start, m.end): number for number, cluster in enumerate(clusters) for m in cluster}
    speakers = [clustering.spelled_out(implicit) for implicit in analysis.speakers]
    alone = list(dict.fromkeys(own for own, _ in speakers if own and text_span(own.span) not in index_of))
    unlisted = clusters_of(passage, analysis.tags, [[own] for own in alone], dict.fromkeys(alone, 1.0))
    cluster_of = dict(zip(alone, unlisted, strict=True))
    quotes = []
    for implicit, (mention, confidence) in zip(analysis.speakers, speakers, strict=True):
        start, end = text_span(implicit.span)
        number = index_of.get(text_span(mention.span)) if mention else None
        speaker = None if mention is None else cluster_of[mention] if number is None else clusters[number]
        quotes.append(Quote(start, end, passage.text[start:end], speaker, number, round(confidence, 4)))
    return tuple(quotes)
