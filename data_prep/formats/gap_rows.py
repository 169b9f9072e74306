"""Turns one row of a GAP table into an example or an answer, and back."""

import math
import re
import unicodedata
from collections.abc import Sequence

from gapcoref.data_prep.core.gap import GapAnswer, GapExample, TextSpan
from gapcoref.data_prep.formats.tables import TableRow, format_table, unguard_formula
from gapcoref.data_prep.utilities.errors import InputError, warn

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
_MENTIONS = ("Pronoun", "A", "B")
_MOST_ROWS_LISTED = 20
_AS_TYPED = str.maketrans("\xa0\u202f\n\t‘’“”", "    ''\"\"")
"""Editors swap these in a text but not in the name beside it. Swapping them back moves no offset."""


def _squeezed(header: str) -> str:
    return re.sub(r"[\W_]", "", header.lower())


_STANDARD = {_squeezed(name): name for name in (*EXAMPLE_HEADER, *PROBABILITY_HEADER)}


def standard_name(header: str) -> str | None:
    """Maps `a_coref` or `A coref` to `A-coref`, and a column that GAP does not have to None."""
    return _STANDARD.get(_squeezed(header)) if len(header) < 40 else None


def parse_label(cell: str) -> bool | None:
    return _LABELS.get(cell.strip().lower())


def parse_number(cell: str) -> float | None:
    digits = cell.strip().replace(",", ".")
    try:
        return float(digits.removesuffix("%")) / (100 if digits.endswith("%") else 1)
    except ValueError:
        return None


class GapRecord:
    """One row of a GAP table, whose cells are read by the standard `names` of the header's columns."""

    def __init__(self, row: TableRow, header: Sequence[str], names: Sequence[str | None]):
        self.line = row.line
        if any(map(str.strip, row.cells[len(header) :])):
            raise self.error(
                f"this row has {len(row.cells)} cells where {len(header)} are expected; "
                "a cell that holds the separator must be quoted"
            )
        cells = row.cells + [""] * (len(header) - len(row.cells))
        self.standard = {name: cell for name, cell in zip(names, cells, strict=False) if name}
        self.columns = {name: unguard_formula(own) for name, own in zip(header, cells, strict=False) if name}

    def error(self, cause: str) -> InputError:
        return InputError(cause, line=self.line)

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


def parse_answer(record: GapRecord) -> GapAnswer:
    id = record.required("ID")
    probabilities = None
    if record.standard.keys() >= set(PROBABILITY_HEADER):
        probabilities = (record.probability("A"), record.probability("B"), record.probability("NEITHER"))
        if not 0 < sum(probabilities) < math.inf:
            raise record.error(f"A, B and NEITHER add up to {sum(probabilities):g}, and are no probabilities")
    if "A-coref" in record.standard:
        return GapAnswer(id, (record.label("A-coref"), record.label("B-coref")), probabilities)
    if probabilities:
        return GapAnswer.from_probabilities(id, probabilities)
    if any(parse_label(cell := record.required(name)) is None and parse_number(cell) for name in "AB"):
        raise record.error("A and B look like probabilities, but the header has no column NEITHER")
    return GapAnswer(id, (record.label("A"), record.label("B")))


def format_labels(answers: Sequence[GapAnswer]) -> str:
    """Formats answers as GAP's system file, which has no header."""
    rows = [[answer.id, *("TRUE" if label else "FALSE" for label in answer.labels)] for answer in answers]
    return format_table(rows, "\t")


def format_probabilities(answers: Sequence[GapAnswer]) -> str:
    if both := sum(answer.probabilities is None and all(answer.labels) for answer in answers):
        warn(
            f"{both} answer(s) are TRUE for both A and B, which Kaggle's format cannot say; "
            "they are written as 0.5 each, and a .tsv file would keep them"
        )
    rows = [list(PROBABILITY_HEADER)]
    for answer in answers:
        chosen = (*answer.labels, not any(answer.labels))
        probabilities = answer.probabilities or [choice / sum(chosen) for choice in chosen]
        rows.append([answer.id, *(repr(float(p)) for p in probabilities)])
    return format_table(rows, ",")


class _Ambiguous(Exception):
    """A mention has no offset, and does not occur exactly once."""


def parse_examples(records: Sequence[GapRecord]) -> list[GapExample]:
    examples, ambiguous = [], []
    for number, record in enumerate(records, 1):
        id = record.required("ID") if "ID" in record.standard else str(number)
        try:
            text, (pronoun, a, b) = _locate(record)
        except _Ambiguous as cause:
            ambiguous.append((record, f"{id} (line {record.line}): {cause}"))
            continue
        unlabelled = record.is_missing("A-coref") and record.is_missing("B-coref")
        labels = None if unlabelled else (record.label("A-coref"), record.label("B-coref"))
        examples.append(GapExample(id, text, pronoun, a, b, labels, record.columns))
    if ambiguous:
        listed = "".join(f"\n  {row}" for _, row in ambiguous[:_MOST_ROWS_LISTED])
        rest = [str(record.line) for record, _ in ambiguous[_MOST_ROWS_LISTED:]]
        more = f"\n  and lines {', '.join(rest[:200])}{', ...' if rest[200:] else ''}" if rest else ""
        raise InputError(
            f"offsets cannot be inferred in {len(ambiguous):,} of {len(records):,} rows; "
            f"give them in the columns Pronoun-offset, A-offset and B-offset:{listed}{more}"
        )
    return examples


def _locate(record: GapRecord) -> tuple[str, list[TextSpan]]:
    """Finds the mentions. If saving changed the text's line ends, accents or padding, the offsets show it."""
    record.required("Text")
    cell = record.standard["Text"]
    unix = cell.replace("\r\n", "\n")
    errors = []
    forms = (unix, cell, unguard_formula(unix), unguard_formula(cell), unix.strip(), _composed(unix))
    for text in dict.fromkeys(forms):
        try:
            return text, [_span(record, text, column) for column in _MENTIONS]
        except InputError as error:
            errors.append(error)
    raise errors[0]


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _span(record: GapRecord, text: str, column: str) -> TextSpan:
    mention, start = record.required(column), record.offset(f"{column}-offset")
    if mention not in text:
        mention, text = _composed(mention).translate(_AS_TYPED), text.translate(_AS_TYPED)
    if start is None:
        starts = _occurrences(mention, text)
        if len(starts) != 1:
            where = f"occurs {len(starts)} times" if starts else "is not in the text"
            raise _Ambiguous(f"{column} {mention[:60]!r} {where}")
        return TextSpan(starts[0], starts[0] + len(mention))
    end = start + len(mention)
    # A name may be part of a longer word, but "he" in "the" is a wrong offset.
    inside_word = column == "Pronoun" and not _is_whole_word(text, start, end)
    if text[start:end].lower() != mention.lower() or inside_word:
        raise record.error(_describe_miss(text, column, mention, start))
    return TextSpan(start, end)


def _is_whole_word(text: str, start: int, end: int) -> bool:
    return not (text[max(start - 1, 0) : start].isalpha() or text[end : end + 1].isalpha())


def _occurrences(mention: str, text: str) -> list[int]:
    starts, start = [], -1
    while (start := text.find(mention, start + 1)) >= 0:
        if _is_whole_word(text, start, start + len(mention)):
            starts.append(start)
    return starts


def _describe_miss(text: str, column: str, mention: str, start: int) -> str:
    end = start + len(mention)
    if start >= len(text):
        there = f"the text has only {len(text)} characters"
    else:
        there = f"the text there is {text[start:end][:60]!r}, in {text[max(start - 15, 0) : end + 15][:90]!r}"
    nearest = min(_occurrences(mention, text), key=lambda found: abs(found - start), default=None)
    hint = "it is not in the text" if nearest is None else f"the nearest {mention[:60]!r} is at {nearest}"
    return f"{column}-offset {start} should point at {mention[:60]!r}, but {there}; {hint}"


def format_examples(examples: Sequence[GapExample], delimiter: str) -> str:
    """Formats GAP's columns in GAP's order, and then any others."""
    labelled = any(example.labels is not None for example in examples)
    header = [name for name in EXAMPLE_HEADER if labelled or not name.endswith("-coref")]
    names = dict.fromkeys(name for example in examples for name in example.columns)
    others = [name for name in names if standard_name(name) not in EXAMPLE_HEADER]
    rows = [header + others]
    for example in examples:
        cells = {"ID": example.id, "Text": example.text}
        for column, span in zip(_MENTIONS, (example.pronoun, example.a, example.b), strict=True):
            cells |= {column: example.text_of(span), f"{column}-offset": str(span.start)}
        for column, label in zip(("A-coref", "B-coref"), example.labels or (), strict=False):
            cells[column] = "TRUE" if label else "FALSE"
        rows.append(
            [cells.get(name, "") for name in header] + [example.columns.get(name, "") for name in others]
        )
    return format_table(rows, delimiter)
