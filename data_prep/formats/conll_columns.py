"""Works out which columns of a CoNLL document hold the words, the speakers and the coreference."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from gapcoref.data_prep.formats.brackets import parse_brackets

Cells = list[str]

NO_MENTION = frozenset({"-", "_", ""})
_WORD_2012, _SPEAKER_2012 = 3, 9
_ROWS_TO_JUDGE_BY = 200
_BLANKS = re.compile(r"[ \t]+")


class ColumnLayout(NamedTuple):
    tabs: bool
    """Only tabs separate the cells, so a cell may be empty or hold a space."""
    word: int | None
    speaker: int | None
    trimmed_width: int | None = None
    """A row with no mention has this many cells, if the file mostly leaves its last cell out."""

    def split(self, line: str) -> Cells:
        if not self.tabs or "\t" not in line:
            return _BLANKS.split(line.strip(" \t"))
        return [cell.strip(" ") for cell in line.split("\t")] if " " in line else line.split("\t")

    @property
    def is_2012(self) -> bool:
        return self.speaker is not None


def find_layout(lines: Sequence[str], name: str) -> ColumnLayout:
    sample = lines[:_ROWS_TO_JUDGE_BY]
    layout = ColumnLayout(_parted_by_tabs(sample), None, None)
    rows = [layout.split(line) for line in sample]
    if rows and all(len(row) > _WORD_2012 for row in rows) and _begins_as_2012(rows):
        word: int | None = _WORD_2012
        layout = layout._replace(speaker=_SPEAKER_2012)
    else:
        word = next(
            (i for i in range(max(map(len, rows), default=0)) if not _is_position(rows, i, name)), None
        )
    if word is not None and all(
        is_coreference(row[word]) and not any(row[word + 1 :]) for row in rows if row[word:]
    ):
        word = None
    trimmed = [len(row) for row in rows if not is_coreference(row[-1])]
    return layout._replace(word=word, trimmed_width=max(trimmed) if 4 * len(trimmed) > len(rows) else None)


def is_coreference(cell: str) -> bool:
    """Recognises a coreference cell. Parse trees and named entities have brackets too, but with a star."""
    return cell in NO_MENTION or ("*" not in cell and parse_brackets(cell) is not None)


def _parted_by_tabs(lines: Sequence[str]) -> bool:
    rows = [line.split("\t") for line in lines if "\t" in line]
    spaced = sum(len(row) < 5 and any(" " in cell.strip() for cell in row) for row in rows)
    padded_with_tabs = len({len(row) for row in rows}) > 1 and any("" in row[:4] and row[-1] for row in rows)
    same_when_unpadded = len({sum(map(bool, row)) for row in rows}) == 1
    mostly_spaced = len(rows) > 1 and spaced > 0.9 * len(rows)
    return bool(rows) and not mostly_spaced and not (padded_with_tabs and same_when_unpadded)


def _begins_as_2012(rows: Sequence[Cells]) -> bool:
    return all(row[2].isdecimal() and (row[1].isdecimal() or row[1] in ("-", "_")) for row in rows)


def _is_position(rows: Sequence[Cells], column: int, name: str) -> bool:
    """Tells whether a column holds a document's name, or a part, sentence or word number."""
    cells = [row[column] for row in rows if len(row) > column]
    if all(cell.isdecimal() and len(cell) < 10 for cell in cells):
        return all(after <= 1 or after - before in (0, 1) for before, after in pairwise(map(int, cells)))
    if column > 0:
        return False
    numbered = all(len(row) > 2 and row[1].isdecimal() for row in rows)
    return numbered or set(cells) == {name} or (len(cells) > 3 and len(set(cells)) == 1)


def coreference_columns(sentences: Sequence[Sequence[Cells]], layout: ColumnLayout) -> list[int]:
    """Returns each word's coreference column, which is past the row's end if an empty cell was trimmed."""
    first = 0 if layout.word is None else layout.word + 1
    filled = [[len(row) if row[-1] else _filled(row) for row in rows] for rows in sentences]
    widest = max(map(max, filled), default=0)
    leaves_cells_empty = any(min(lengths) < max(lengths) for lengths in filled)
    columns = []
    for rows, lengths in zip(sentences, filled, strict=True):
        width = max(lengths)
        may_have_no_mention = leaves_cells_empty and width < widest and min(lengths) == width
        for row, length in zip(rows, lengths, strict=True):
            if length <= first:
                columns.append(max(first, len(row) - 1))
            elif length < len(row):
                tab_is_stray = (
                    length == width and not may_have_no_mention and _may_be_mentions(row[length - 1])
                )
                columns.append(length - 1 if tab_is_stray else len(row) - 1)
            elif length < width or may_have_no_mention:
                last = row[-1]
                is_ragged = _may_be_mentions(last) and any(map(str.isdecimal, last))
                columns.append(length - 1 if is_ragged else length)
            else:
                columns.append(length - 1)
    return columns


def _filled(row: Cells) -> int:
    length = len(row)
    while length and not row[length - 1]:
        length -= 1
    return length


def _may_be_mentions(cell: str) -> bool:
    return cell in NO_MENTION or ("*" not in cell and cell not in "()" and ("(" in cell or ")" in cell))
