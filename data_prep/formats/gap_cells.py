"""The columns of GAP's tables, and the ways in which their values are spelled."""

import math
import re
from typing import NamedTuple

from gapcoref.data_prep.errors import InputError
from gapcoref.data_prep.formats.tables import unguard_formula
from gapcoref.data_prep.text_files import FilePath

EXAMPLE_HEADER = (
    *("ID", "Text", "Pronoun", "Pronoun-offset"),
    *("A", "A-offset", "A-coref", "B", "B-offset", "B-coref"),
)
LABEL_HEADER = ("ID", "A-coref", "B-coref")
PROBABILITY_HEADER = ("ID", "A", "B", "NEITHER")

# A spreadsheet saves TRUE and FALSE in the language of its menus.
_TRUE = ("true", "t", "yes", "y", "1", "1.0", "1,0", "wahr", "vrai", "verdadero", "vero", "waar")
_FALSE = ("false", "f", "no", "n", "0", "0.0", "0,0", "falsch", "faux", "falso", "onwaar")
_LABELS = dict.fromkeys(_TRUE, True) | dict.fromkeys(_FALSE, False)
_MISSING = ("", "na", "n/a", "nan", "null", "none")


def _squeezed(header: str) -> str:
    return re.sub(r"[\W_]", "", header.lower())


_STANDARD = {_squeezed(name): name for name in (*EXAMPLE_HEADER, *PROBABILITY_HEADER)}


def standard_name(header: str) -> str | None:
    """`a_coref` and `A coref` are both `A-coref`. None for a column that GAP does not have."""
    return _STANDARD.get(_squeezed(header)) if len(header) < 40 else None


def parse_label(cell: str) -> bool | None:
    return _LABELS.get(cell.strip().lower())


def parse_number(cell: str) -> float | None:
    digits = cell.strip().replace(",", ".")
    try:
        return float(digits.removesuffix("%")) / (100 if digits.endswith("%") else 1)
    except ValueError:
        return None


class Record(NamedTuple):
    """One row of a table."""

    path: FilePath
    line: int
    standard: dict[str, str]
    """The cells of GAP's own columns, by standard name."""
    columns: dict[str, str]
    """Every cell, by its header as the file spells it."""

    def error(self, cause: str) -> InputError:
        return InputError(cause, self.path, self.line)

    def required(self, column: str) -> str:
        if not (cell := unguard_formula(self.standard[column].strip())):
            raise self.error(f"the {column} cell is empty")
        return cell

    def is_missing(self, column: str) -> bool:
        return self.standard.get(column, "").strip().lower() in _MISSING

    def label(self, column: str) -> bool:
        if (label := parse_label(cell := self.required(column))) is None:
            raise self.error(f"{column} is {cell[:40]!r}, not TRUE or FALSE")
        return label

    def probability(self, column: str) -> float:
        number = parse_number(cell := self.required(column))
        if number is None or not 0 <= number < math.inf:
            raise self.error(f"{column} is {cell[:40]!r}, not a probability")
        return number

    def offset(self, column: str) -> int | None:
        if self.is_missing(column):
            return None
        cell = self.standard[column].strip()
        if found := re.fullmatch(r"(\d{1,12}|\d{1,3}(?:[,.'\s]\d{3}){1,2})(?:[.,]00?)?", cell):
            return int(re.sub(r"\D", "", found[1]))
        if "e" in cell.lower() and (number := parse_number(cell)) and number > 0 and number.is_integer():
            return int(number)
        raise self.error(f"{column} is {cell[:40]!r}, not a whole number of characters from 0")
