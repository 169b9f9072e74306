"""Changes to a text, and how to apply them."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any


@dataclass(frozen=True, slots=True)
class Edit:
    """One change that rewriting makes to a text, as `Resolution.edits` gives it.

    Attributes:
        start: The offset of the first character that is replaced, in the original text.
        end: The offset just after the last.
        text: The characters that are replaced.
        replacement: The characters that are put in their place.
        confidence: The probability that the edit is right.

    Example:
        >>> [edit] = gapcoref.load().resolve("Mary lost the keys. She is sad.").edits()
        >>> edit.start, edit.end, edit.text, edit.replacement
        (20, 23, 'She', 'Mary')
    """

    start: int
    end: int
    text: str
    replacement: str
    confidence: float

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def edited(text: str, edits: Sequence[Edit], start: int = 0, end: int | None = None) -> str:
    """Applies to `text[start:end]` those of the edits that lie in it. The edits must be in order."""
    end = len(text) if end is None else end
    first, stop = (bisect_left(edits, offset, key=lambda edit: edit.start) for offset in (start, end))
    parts = []
    for edit in edits[first:stop]:
        parts += [text[start : edit.start], edit.replacement]
        start = edit.end
    return "".join([*parts, text[start:end]])


def in_order(groups: Sequence[tuple[Edit, ...]]) -> tuple[Edit, ...]:
    """Sorts the edits of several groups, leaving out any group that overlaps an earlier one."""
    taken: set[int] = set()
    edits: list[Edit] = []
    for group in groups:
        offsets = {offset for edit in group for offset in range(edit.start, edit.end)}
        if taken.isdisjoint(offsets):
            taken |= offsets
            edits += group
    return tuple(sorted(edits, key=lambda edit: edit.start))
