"""Stretches of a text that can be read without the rest of it."""

from dataclasses import asdict, dataclass
from numbers import Integral
from typing import Any

from gapcoref.data_prep.errors import InputError
from gapcoref.data_prep.gap import TextSpan
from gapcoref.rewriting.edits import edited
from gapcoref.rewriting.rewriter import Rewriter, check_threshold, in_order


@dataclass(frozen=True, slots=True)
class Chunk:
    """`text` is the code points `start:end` of the whole text, made to stand alone."""

    start: int
    end: int
    text: str
    entities: tuple[str, ...]
    """What each entity that it mentions is called, in the order of their first mentions in it."""

    def __str__(self) -> str:
        return self.text

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"entities": list(self.entities)}


def chunk_of(rewriter: Rewriter, start: int, end: int, threshold: float) -> Chunk:
    """Each entity is named at the first of its mentions that can take the name."""
    text = rewriter.text
    check_threshold(threshold)
    if not (
        isinstance(start, Integral) and isinstance(end, Integral) and 0 <= start <= end <= len(text.text)
    ):
        raise InputError(
            f"start and end must be whole numbers in order, 0 to {len(text.text)}, not {start!r}, {end!r}"
        )
    first, last = text.word_span(TextSpan(start, end)) or (0, -1)
    groups = rewriter.spoken_within(start, end)
    called: dict[int, str] = {}
    named: set[int] = set()
    for place in rewriter.places_within(first, last):
        mention = rewriter.entities[place.entity].cluster[place.mention]
        if place.entity in named or mention.start < start or mention.end > end:
            continue
        change = (
            rewriter.pronouns.get(place)
            or rewriter.descriptions.get(place)
            or rewriter.short_names.get(place)
        )
        if (
            change
            and change.confidence >= threshold
            and start <= change.edits[0].start <= change.edits[-1].end <= end
        ):
            # "Her dog" needs no second "her dog" after it, but it may still get a name.
            if change.gives_a_name or place.entity not in called:
                groups.append(change.edits)
                called[place.entity] = change.phrase.text
            if change.gives_a_name:
                named.add(place.entity)
        elif own := rewriter.words_of(place):
            is_name = rewriter.entities[place.entity].is_named_at(place.mention)
            if is_name or place.entity not in called:
                called[place.entity] = own
            if is_name:
                named.add(place.entity)
    edits = in_order([group for group in groups if group[0].confidence >= threshold])
    return Chunk(
        int(start), int(end), edited(text.text, edits, start, end), tuple(dict.fromkeys(called.values()))
    )
