"""Which words are quoted speech. It tells whose "I" and "you" they are, in a text that names no speakers."""

from collections.abc import Sequence
from typing import NamedTuple

from data_prep.documents import Document
from data_prep.spacing import spaces_after

_OPENING, _CLOSING = {"“", "``", "«"}, {"”", "''", "»"}
_LONGEST_QUOTATION = 400
"""Words. A mark that is never closed must not make speech of the rest of a book."""
_LONGEST_INTERRUPTION = 20
"""Words, as in `"Come," said Emma, "let us go."`"""


class Quotations(NamedTuple):
    quoted: list[bool]
    turn: list[int]
    """Counts from 1. Narration has the turn before it; a speaker who is only interrupted keeps the turn."""


def find_quotations(document: Document) -> Quotations:
    words, spaces = document.words, spaces_after(document)
    found = Quotations([], [])
    opened: int | None = None
    closed, turn, single = None, 0, False
    for index, word in enumerate(words):
        role = _role(words, spaces, index)
        is_single = word in ("‘", "’", "'", "`")
        if opened is not None and index - opened > _LONGEST_QUOTATION:
            opened = None
        if role == "opens" and opened is None:
            turn += closed is None or not _only_interrupted(words[closed - 1 : index])
            opened, single = index, is_single
        elif role == "opens" and is_single == single:  # A new paragraph of the same speech.
            opened = index
        found.quoted.append(opened is not None)
        found.turn.append(turn)
        if role == "closes" and opened is not None and is_single == single:
            opened, closed = None, index
    return found


def _role(words: Sequence[str], spaces: Sequence[bool], index: int) -> str:
    word, before = words[index], words[index - 1] if index else ""
    if word in _OPENING or word in ("‘", "`"):
        return "opens"
    if word in _CLOSING:
        return "closes"
    if word not in ('"', "'", "’"):
        return ""
    if word != "’" and not spaces[index] and (not index or spaces[index - 1] or before in "([—–-"):
        return "opens"
    # After a letter, a single mark is more often an apostrophe.
    return "closes" if word == '"' or not before[-1:].isalnum() else ""


def _only_interrupted(between: Sequence[str]) -> bool:
    """`between` runs from the last quoted word to the word before the next opening mark."""
    narration = between[2:]
    ends_a_sentence = [word in (".", "!", "?") for word in narration]
    short = 0 < len(narration) <= _LONGEST_INTERRUPTION and not any(ends_a_sentence[:-1])
    return short and between[0] != "."
