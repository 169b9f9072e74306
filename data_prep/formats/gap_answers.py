"""A system's answers to GAP rows: GAP's two labels, or Kaggle's three probabilities."""

import math
from collections.abc import Sequence

from gapcoref.data_prep.errors import warn
from gapcoref.data_prep.formats.gap_cells import PROBABILITY_HEADER, Record, parse_label, parse_number
from gapcoref.data_prep.formats.tables import format_table
from gapcoref.data_prep.gap import GapAnswer


def parse_answers(records: Sequence[Record]) -> list[GapAnswer]:
    return [_parse_answer(record) for record in records]


def _parse_answer(record: Record) -> GapAnswer:
    id = record.required("ID")
    probabilities = None
    if record.standard.keys() >= set(PROBABILITY_HEADER):
        probabilities = (record.probability("A"), record.probability("B"), record.probability("NEITHER"))
        if not 0 < sum(probabilities) < math.inf:
            raise record.error(
                f"A, B and NEITHER add up to {sum(probabilities):g}, so they are no probabilities"
            )
    if "A-coref" in record.standard:
        return GapAnswer(id, (record.label("A-coref"), record.label("B-coref")), probabilities)
    if probabilities:
        return GapAnswer.from_probabilities(id, probabilities)
    if any(parse_label(cell := record.required(name)) is None and parse_number(cell) for name in "AB"):
        raise record.error("A and B look like probabilities, but the header has no column NEITHER")
    return GapAnswer(id, (record.label("A"), record.label("B")))


def format_labels(answers: Sequence[GapAnswer]) -> str:
    """GAP's system format, which has no header."""
    rows = [[answer.id, *("TRUE" if label else "FALSE" for label in answer.labels)] for answer in answers]
    return format_table(rows, "\t")


def format_probabilities(answers: Sequence[GapAnswer]) -> str:
    if both := sum(answer.probabilities is None and all(answer.labels) for answer in answers):
        warn(
            f"{both} answer(s) are TRUE for both A and B, which Kaggle's format cannot say; "
            "they are written as 0.5 each, and a .tsv file would keep them"
        )
    rows = [[answer.id, *(repr(float(p)) for p in _probabilities(answer))] for answer in answers]
    return format_table([list(PROBABILITY_HEADER), *rows], ",")


def _probabilities(answer: GapAnswer) -> Sequence[float]:
    chosen = (*answer.labels, not any(answer.labels))
    return answer.probabilities or [choice / sum(chosen) for choice in chosen]
