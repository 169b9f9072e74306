"""The spacing of a document's words: as recorded, or else as English would have it."""

from collections.abc import Sequence

from gapcoref.data_prep.documents import Document

_CLITICS = {"'s", "n't", "'re", "'ve", "'ll", "'d", "'m"}
_JOINS_LEFT = {*",.;:!?)]}%”’-/", "''", "...", *_CLITICS, *(clitic.replace("'", "’") for clitic in _CLITICS)}
_JOINS_RIGHT = {*"([{$£“‘`-/", "``"}
_ENDS_A_QUOTE = {*",.!?;"}


def spaces_after(document: Document) -> tuple[bool, ...]:
    if document.space_after is not None:
        return document.space_after
    return tuple(space for sentence in document.sentences for space in _guess_spaces(sentence))


def _guess_spaces(words: Sequence[str]) -> list[bool]:
    spaces = [True] * len(words)
    open_quotes: set[str] = set()
    for index, word in enumerate(words):
        joins_left, joins_right = word.lower() in _JOINS_LEFT, word in _JOINS_RIGHT
        if word in ('"', "'"):
            before, after = words[index - 1] if index else "", "".join(words[index + 1 : index + 2])
            joins_left = bool(before) and (
                word in open_quotes
                or not after
                or (word == "'" and before.endswith("s"))
                or (before in _ENDS_A_QUOTE and not after[0].isupper())
            )
            joins_right = not joins_left
            (open_quotes.add if joins_right else open_quotes.discard)(word)
        if joins_left and index:
            spaces[index - 1] = False
        if joins_right and index + 1 < len(words):
            spaces[index] = False
    return spaces
