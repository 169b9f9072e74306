"""Changes to a text, and how to apply them."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any


@dataclass(frozen=True, slots=True)
class Edit:
    """The code points `start:end` of the text, which are `text`, become `replacement`."""

    start: int
    end: int
    text: str
    replacement: str
    confidence: float

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def edited(text: str, edits: Sequence[Edit], start: int = 0, end: int | None = None) -> str:
    """`text[start:end]` with those of the ordered edits that lie in it."""
    end = len(text) if end is None else end
    first, stop = (bisect_left(edits, offset, key=lambda edit: edit.start) for offset in (start, end))
    parts = []
    for edit in edits[first:stop]:
        parts += [text[start : edit.start], edit.replacement]
        start = edit.end
    return "".join([*parts, text[start:end]])
