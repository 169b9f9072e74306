"""Finds the header of a table, and whether it holds GAP rows or answers to them."""

import re
from collections.abc import Sequence
from itertools import islice

from gapcoref.data_prep.core.gap import GapAnswer, GapExample
from gapcoref.data_prep.formats.gap_rows import (
    EXAMPLE_HEADER,
    LABEL_HEADER,
    PROBABILITY_HEADER,
    GapRecord,
    parse_answer,
    parse_examples,
    parse_label,
    parse_number,
    standard_name,
)
from gapcoref.data_prep.formats.tables import DELIMITERS, TableRow, candidate_parses, split_line, worksheets
from gapcoref.data_prep.utilities.errors import InputError
from gapcoref.data_prep.utilities.text_files import FilePath

GapTable = list[GapExample] | list[GapAnswer]

_MOST_LINES_ABOVE_HEADER = 50
_LINE = re.compile(r"([^\r\n]*)(?:\r\n?|\n|$)")


def parse_table(text: str) -> GapTable | None:
    """Reads GAP rows or answers from delimited text, and returns None if the text is no such table."""
    lines = list(islice(_LINE.finditer(text), _MOST_LINES_ABOVE_HEADER))
    for delimiter in DELIMITERS + " ":
        # Parted by spaces, a line of prose may look like a header.
        if start := _find_start([split_line(line[1], delimiter) for line in lines], strict=delimiter == " "):
            break
    else:
        return None
    first, implied = start
    errors = []
    for rows in candidate_parses(text[lines[first].start() :], delimiter, first_line=first + 1):
        try:
            return _parse_rows(rows, implied)
        except InputError as error:
            errors.append(error)
    # The parse that came furthest is the right one, and its error the true fault.
    raise max(errors, key=lambda error: error.line or float("inf"))


def parse_workbook(data: bytes, path: FilePath) -> GapTable:
    sheets = worksheets(data, path)
    starts = {
        title: start
        for title, rows in sheets.items()
        if (start := _find_start([row.cells for row in rows[:_MOST_LINES_ABOVE_HEADER]]))
    }
    if not starts:
        raise InputError("no sheet has GAP's columns, such as ID, Text, Pronoun, A and B")
    if len(starts) > 1:
        raise InputError(f"several sheets have GAP's columns ({', '.join(starts)}); keep one in the file")
    ((title, (first, implied)),) = starts.items()
    return _parse_rows(sheets[title][first:], implied)


def _find_start(rows: Sequence[list[str]], *, strict: bool = False) -> tuple[int, Sequence[str]] | None:
    """Returns the table's first row and, if that is no header, the header that its cells imply."""
    for number, cells in enumerate(rows):
        names = [standard_name(cell) for cell in cells]
        if len(set(names) - {None}) >= 3 and (all(names) or not strict):
            return number, ()
    # With no header, only a title may be passed over: anything wider could be a damaged answer.
    first = next((n for n, cells in enumerate(rows) if sum(map(bool, cells)) > 1), None)
    return (first, implied) if first is not None and (implied := _implied_header(rows[first])) else None


def _implied_header(cells: list[str]) -> Sequence[str] | None:
    cells = cells[: max(i for i, cell in enumerate(cells, 1) if cell)]
    if len(cells) == 3 and None not in map(parse_label, cells[1:]):
        return LABEL_HEADER
    if len(cells) == 4 and None not in map(parse_number, cells[1:]):
        return PROBABILITY_HEADER
    if len(cells) > 3 and all(cell.upper() in ("TRUE", "FALSE") for cell in cells[1:3]):
        return (*LABEL_HEADER, *[""] * (len(cells) - 3))
    if len(cells) in (10, 11) and all(cells[i].isdecimal() and cells[i + 1].isalpha() for i in (5, 8)):
        return (*EXAMPLE_HEADER, "URL") if parse_label(cells[6]) is not None else None
    return None


def _parse_rows(rows: list[TableRow], implied_header: Sequence[str]) -> GapTable:
    if not rows:
        return []
    header = [cell.strip() for cell in implied_header or rows[0].cells]
    names = [standard_name(cell) for cell in header]
    if twice := next((name for name in names if name and names.count(name) > 1), None):
        raise InputError(f"the header has two columns named {twice}", line=rows[0].line)
    has_examples = "Text" in names or "Pronoun" in names
    needed = ["Text", "Pronoun", "A", "B"] if has_examples else ["ID"]
    if "A-coref" in names or "B-coref" in names:
        needed += ["A-coref", "B-coref"]
    elif not has_examples:
        needed += ["A", "B"]
    if missing := [name for name in needed if name not in names]:
        raise InputError(f"the header has no column {' or '.join(missing)}", line=rows[0].line)
    records = [
        GapRecord(row, header, names)
        for row in rows[0 if implied_header else 1 :]
        if [cell.strip("\ufeff ") for cell in row.cells] != header  # Joined files repeat it.
    ]
    return parse_examples(records) if has_examples else [*map(parse_answer, records)]
