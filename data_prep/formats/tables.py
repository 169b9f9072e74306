"""Reads rows of cells from delimited text or an Excel workbook, and writes them as delimited text."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any, NamedTuple

from gapcoref.data_prep.utilities.errors import InputError
from gapcoref.data_prep.utilities.text_files import SIZE_LIMIT, FilePath, check_size, split_lines

DELIMITERS = "\t,;|"
_QUOTED_CELL = re.compile(r'"[^"]*(?:""[^"]*)*"')
_FORMULA = re.compile(r"'*[=+@\t\r-]")
_NUMBER = re.compile(r"[+-]?[0-9]+(?:\.[0-9]+)?")


class TableRow(NamedTuple):
    line: int
    cells: list[str]


def split_line(line: str, delimiter: str) -> list[str]:
    """Splits a line roughly, but well enough to recognise a header."""
    if delimiter in ",;" and '"' in line:
        line = _QUOTED_CELL.sub(lambda cell: cell[0].replace(delimiter, " "), line)
    cells = line.split() if delimiter == " " else line.split(delimiter)
    return [cell.strip().strip('"') for cell in cells]


def candidate_parses(text: str, delimiter: str, *, first_line: int) -> Iterator[list[TableRow]]:
    """Yields the rows with and without CSV quoting, the likelier first.

    GAP's own files have no quoting although texts begin with quote marks; pandas and spreadsheets quote.
    """
    lines = enumerate(split_lines(text), first_line)
    literal = _without_blanks([TableRow(n, line.split(delimiter.strip(" ") or None)) for n, line in lines])
    cells = (cell.strip(" ") for row in literal for cell in row.cells)
    quoted_cells = [cell for cell in cells if cell.startswith('"')]
    widths = [len(row.cells) for row in literal]
    # A line break in a quoted cell leaves a piece of at most half a row; a trimmed empty cell takes less.
    is_regular = delimiter == "\t" and all(widths[0] + 1 < 2 * width <= 2 * widths[0] for width in widths)
    if quoted_cells and (not is_regular or all(map(_QUOTED_CELL.fullmatch, quoted_cells))):
        try:
            yield _without_blanks(_quoted_rows(text, delimiter, first_line))
        except InputError:
            if delimiter != "\t":
                raise
    yield literal


def _quoted_rows(text: str, delimiter: str, first_line: int) -> list[TableRow]:
    padded = f'{delimiter} "' in text and f'{delimiter}"' not in text.replace(f'{delimiter}""', "")
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=delimiter, strict=True, skipinitialspace=padded
    )
    rows, line = [], first_line
    usual_limit = csv.field_size_limit(SIZE_LIMIT)
    try:
        for cells in reader:
            rows.append(TableRow(line, cells))
            line = first_line + reader.line_num
    except csv.Error as error:
        cause = f"a quoted cell is not closed, or holds a quote mark that is not doubled ({error})"
        raise InputError(cause, line=line) from error
    finally:
        csv.field_size_limit(usual_limit)
    return rows


def _without_blanks(rows: list[TableRow]) -> list[TableRow]:
    return [row for row in rows if any(map(str.strip, row.cells))]


def is_workbook(data: bytes) -> bool:
    return data.startswith(b"PK\x03\x04") and b"xl/workbook" in data


def worksheets(data: bytes, path: FilePath) -> dict[str, list[TableRow]]:
    """Returns the rows of each visible sheet of an .xlsx file, by the sheet's title."""
    import openpyxl

    try:
        check_size(sum(item.file_size for item in zipfile.ZipFile(io.BytesIO(data)).infolist()), path)
        with warnings.catch_warnings(action="ignore"):  # They concern styles and extensions.
            workbook = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            return {s.title: _sheet_rows(s) for s in workbook.worksheets if s.sheet_state == "visible"}
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise.
        raise InputError(f"the workbook is damaged ({error})", path) from error


def _sheet_rows(sheet: Any) -> list[TableRow]:
    sheet.reset_dimensions()  # Some programs state a wrong size, which would cut the table short.
    rows = enumerate(sheet.iter_rows(values_only=True), 1)
    filled = ((number, values) for number, values in rows if values.count(None) < len(values))
    return _without_blanks([TableRow(number, list(map(_cell_text, values))) for number, values in filled])


def _cell_text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value).replace("_x000D_", "\r")


def guard_formula(cell: str) -> str:
    """Adds the apostrophe that keeps a spreadsheet from running a text as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell


def unguard_formula(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def format_table(rows: list[list[str]], delimiter: str) -> str:
    """Formats rows. Tab-separated text is left unquoted, as GAP's is, unless a cell needs quotes."""
    rows = [[guard_formula(cell) for cell in row] for row in rows]
    cells = (cell for row in rows for cell in row)
    if delimiter == "\t" and not any(
        re.search("[\t\r\n]", c) or _QUOTED_CELL.fullmatch(c.strip(" ")) for c in cells
    ):
        return "".join("\t".join(row) + "\n" for row in rows)
    lines: list[str] = []
    csv.writer(SimpleNamespace(write=lines.append), delimiter=delimiter).writerows(rows)
    # Told to end lines with LF alone, the writer of an older Python leaves a CR unquoted.
    return "".join(line.removesuffix("\r\n") + "\n" for line in lines)
