"""Decontextualization: rewrites a passage so that it can be read without the rest of the text."""

from bisect import bisect_left
from dataclasses import asdict, dataclass
from numbers import Integral
from typing import Any

from gapcoref.data_prep.core.gap import TextSpan
from gapcoref.data_prep.utilities.errors import InputError
from gapcoref.rewriting.edits import edited, in_order
from gapcoref.rewriting.phrasing import name_of
from gapcoref.rewriting.rewriter import Rewriter
from gapcoref.rewriting.selection import least_confidence


@dataclass(frozen=True, slots=True)
class Chunk:
    """A passage that was rewritten to stand alone, as `Resolution.chunks` gives it.

    Attributes:
        start: The offset of the passage's first character in the original text.
        end: The offset just after its last character.
        text: The passage, with each entity named at its first mention.
        entities: The whole name of each entity in the passage that has one, in the order of the text.
        headings: The headings that the passage stands under, from the highest level down.
        speakers: The labels of the turns that it holds or is part of.

    Example:
        >>> result = gapcoref.load().resolve("Mary Smith has two sons. She is proud.")
        >>> chunk = result.chunks(5)[1]
        >>> chunk.text, chunk.entities
        ('Mary Smith is proud.', ('Mary Smith',))
    """

    start: int
    end: int
    text: str
    entities: tuple[str, ...]
    headings: tuple[str, ...] = ()
    speakers: tuple[str, ...] = ()

    def __str__(self) -> str:
        return self.text

    def to_json(self) -> dict[str, Any]:
        return {
            key: list(value) if isinstance(value, tuple) else value for key, value in asdict(self).items()
        }


def chunk_of(rewriter: Rewriter, start: int, end: int, threshold: float | None) -> Chunk:
    """Rewrites a span of the text, naming each entity at the first of its mentions that can take the name."""
    text, least = rewriter.text, least_confidence(threshold, rewriter)
    if not (
        isinstance(start, Integral) and isinstance(end, Integral) and 0 <= start <= end <= len(text.text)
    ):
        raise InputError(
            f"start and end must be whole numbers in order, 0 to {len(text.text)}, not {start!r}, {end!r}; "
            "for passages without offsets, call standalone_many"
        )
    first, last = text.word_span(TextSpan(start, end)) or (0, -1)
    low, high = (bisect_left(rewriter.spoken, at, key=lambda edits: edits[0].start) for at in (start, end))
    groups = [own for own in rewriter.spoken[low:high] if own[-1].end <= end and own[0].confidence >= least]
    names: dict[int, str] = {}
    stated: dict[int, bool] = {}  # For each entity that the passage has in words, whether those are a name.
    for index in rewriter.indices_within(first, last):
        entity = rewriter.entities[index.entity]
        change = (
            rewriter.pronouns.get(index)
            or rewriter.descriptions.get(index)
            or rewriter.short_names.get(index)
        )
        change = change if change and change.confidence >= least else None
        expression = (
            change.antecedent.expression
            if change
            else entity.expression(entity.fullest(index.mention), False)
        )
        if expression and expression.is_name and not expression.is_list:
            names.setdefault(index.entity, name_of(expression, text))
        # "Her dog" needs no second "her dog" after it, but it may still get a name.
        if not expression or stated.get(index.entity, -1) >= expression.is_name:
            continue
        if not change:
            stated[index.entity] = expression.is_name
        elif not rewriter.is_quoted(index) and start <= change.edits[0].start <= change.edits[-1].end <= end:
            groups.append(change.edits)
            stated[index.entity] = expression.is_name
    entities = tuple({name.casefold(): name for name in names.values()}.values())
    return Chunk(int(start), int(end), edited(text.text, in_order(groups), start, end), entities)
