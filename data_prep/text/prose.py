"""The prose of a text, with the way back to the text's own offsets."""

import re
from array import array
from bisect import bisect_left

from gapcoref.data_prep.core.gap import TextSpan
from gapcoref.data_prep.text.marks import LINE, PROSE, SILENT, SPACE, Marks

_STANDS_FOR = {SILENT: "", SPACE: " ", LINE: "\n"}
_AMPERSAND = re.compile("&")


class Prose:
    """The text without its markup, and with its entities, such as "&amp;", decoded."""

    def __init__(self, marks: Marks):
        self._parts: list[str] = []
        self._starts, self._ends = array("i"), array("i")
        """Of each character of the prose, in the text."""
        for start, end, role in marks.runs():
            if role != PROSE:
                self._add(_STANDS_FOR[role], start, end)
                continue
            for found in _AMPERSAND.finditer(marks.text, start, end):
                if (reference := marks.references.get(found.start())) and reference[0] <= end:
                    self._copy(marks.text, start, found.start())
                    self._add(reference[1], found.start(), start := reference[0])
            self._copy(marks.text, start, end)
        self.text = "".join(self._parts)

    def in_text(self, start: int, end: int) -> TextSpan:
        return TextSpan(self._starts[start], self._ends[end - 1])

    def offset_of(self, text_offset: int) -> int:
        return bisect_left(self._starts, text_offset)

    def _copy(self, text: str, start: int, end: int) -> None:
        self._parts.append(text[start:end])
        self._starts.extend(range(start, end))
        self._ends.extend(range(start + 1, end + 1))

    def _add(self, character: str, start: int, end: int) -> None:
        if character:
            self._parts.append(character)
            self._starts.append(start)
            self._ends.append(end)
