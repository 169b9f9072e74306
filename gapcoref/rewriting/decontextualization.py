"""Decontextualization: rewrites a passage so that it can be read without the rest of the text."""

from dataclasses import asdict, dataclass
from numbers import Integral
from typing import Any

from gapcoref.data_prep.core.gap import TextSpan
from gapcoref.data_prep.utilities.errors import InputError
from gapcoref.rewriting.edits import edited
from gapcoref.rewriting.rewriter import Rewriter, check_threshold, in_order


@dataclass(frozen=True, slots=True)
class Chunk:
    """A passage that was rewritten to stand alone, as `Resolution.chunks` gives it.

    Attributes:
        start: The offset of the passage's first character in the original text.
        end: The offset just after its last character.
        text: The passage, with each entity named at its first mention.
        entities: What each entity in the passage is called, in the order of their first mentions.

    Example:
        >>> result = gapcoref.load().resolve("Mary Smith has two sons. She is proud.")
        >>> result.chunks(5)[1]
        Chunk(start=25, end=38, text='Mary Smith is proud.', entities=('Mary Smith',))
    """

    start: int
    end: int
    text: str
    entities: tuple[str, ...]

    def __str__(self) -> str:
        return self.text

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"entities": list(self.entities)}


def chunk_of(rewriter: Rewriter, start: int, end: int, threshold: float) -> Chunk:
    """Rewrites a span of the text, naming each entity at the first of its mentions that can take the name."""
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
    for index in rewriter.indices_within(first, last):
        own_start, own_end = text.offsets[index.span[0]].start, text.offsets[index.span[1]].end
        if index.entity in named or own_start < start or own_end > end:
            continue
        change = (
            rewriter.pronouns.get(index)
            or rewriter.descriptions.get(index)
            or rewriter.short_names.get(index)
        )
        if (
            change
            and change.confidence >= threshold
            and start <= change.edits[0].start <= change.edits[-1].end <= end
        ):
            # "Her dog" needs no second "her dog" after it, but it may still get a name.
            if change.gives_a_name or index.entity not in called:
                groups.append(change.edits)
                called[index.entity] = change.phrase.text
            if change.gives_a_name:
                named.add(index.entity)
        elif own := rewriter.words_of(index):
            is_name = rewriter.entities[index.entity].is_named_at(index.mention)
            if is_name or index.entity not in called:
                called[index.entity] = own
            if is_name:
                named.add(index.entity)
    edits = in_order([group for group in groups if group[0].confidence >= threshold])
    return Chunk(
        int(start), int(end), edited(text.text, edits, start, end), tuple(dict.fromkeys(called.values()))
    )
