"""Quotations and their speakers, as a result shows them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from e2e_coref.decoding import Decoded
from gapcoref.resolving.mentions import Cluster, clusters_of
from gapcoref.resolving.passages import Passage


@dataclass(frozen=True, slots=True)
class Quote:
    """`text` is the code points `start:end` of the text, with its quotation marks."""

    start: int
    end: int
    text: str
    speaker: Cluster | None
    """None if nobody says it, as with a title, or if the speaker is not known."""
    cluster: int | None
    """The speaker's place in the result's clusters. One who is mentioned only once may have none."""
    confidence: float
    """That this is the speaker; 0 with none."""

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


def quotes_of(passage: Passage, decoded: Decoded, clusters: Sequence[Cluster]) -> tuple[Quote, ...]:
    """`clusters` are those of `decoded`."""
    if not decoded.quotations:
        return ()
    place = {(m.start, m.end): number for number, cluster in enumerate(clusters) for m in cluster}
    text_span = passage.tokenised.text_span
    alone = sorted({q.speaker for q in decoded.quotations if q.speaker and text_span(q.speaker) not in place})
    unlisted = replace(
        decoded, clusters=tuple((span,) for span in alone), confidence=dict.fromkeys(alone, 1.0)
    )
    cluster_of = dict(zip(alone, clusters_of(passage, unlisted), strict=True)) if alone else {}
    quotes = []
    for span, mention, confidence in decoded.quotations:
        start, end = text_span(span)
        number = place.get(text_span(mention)) if mention else None
        speaker = None if mention is None else cluster_of[mention] if number is None else clusters[number]
        quotes.append(Quote(start, end, passage.text[start:end], speaker, number, round(confidence, 4)))
    return tuple(quotes)
