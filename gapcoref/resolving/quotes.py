"""Quotations with their speakers and addressees, as a result shows them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from e2e_coref.mentions.mention import TaggedMention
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
        addressee: The cluster of whoever is spoken to, or None if that is not known.
        addressee_cluster: The addressee's index in `Resolution.clusters`, as `cluster` is the speaker's.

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
    addressee: Cluster | None = None
    addressee_cluster: int | None = None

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
            "addressee": self.addressee.main.to_json() if self.addressee else None,
            "addressee_cluster": self.addressee_cluster,
        }


def quotes_of(passage: Passage, analysis: Analysis, clusters: Sequence[Cluster]) -> tuple[Quote, ...]:
    """Gives the quotations of an analysis. `clusters` must be of the same analysis."""
    if not analysis.speakers:
        return ()
    clustering, text_span = analysis.clustering, passage.tokenised.text_span
    index_of = {(m.start, m.end): number for number, cluster in enumerate(clusters) for m in cluster}
    addressees = {
        own.voice: own for own in clustering.decisions if own.kind == "implicit" and own.person == 2
    }

    def party(implicit: TaggedMention | None) -> tuple[Cluster | None, int | None, float]:
        mention, confidence = clustering.spelled_out(implicit) if implicit else (None, 0.0)
        if mention is None:
            return None, None, 0.0
        if (number := index_of.get(text_span(mention.span))) is None:
            [cluster] = clusters_of(passage, analysis.tags, [[mention]], {mention: 1.0})
        else:
            cluster = clusters[number]
        is_a_word = any(map(str.isalnum, cluster.main.text))
        return (cluster, number, round(confidence, 4)) if is_a_word else (None, None, 0.0)

    quotes = []
    for implicit in analysis.speakers:
        start, end = text_span(implicit.span)
        speaker, number, confidence = party(implicit)
        addressee, addressed, _ = party(addressees.get(implicit.voice))
        if speaker and addressee and speaker.main == addressee.main:
            addressee, addressed = None, None
        text = passage.text[start:end]
        quotes.append(Quote(start, end, text, speaker, number, confidence, addressee, addressed))
    return tuple(quotes)
