"""GAP rows for training: which of them each stage may learn from, and their counterfactual twins."""

import zlib
from collections.abc import Sequence

from e2e_coref.ranker import Ranker
from gap_head.questions import Row, prepare_rows, prepare_twins
from gap_head.renaming import renamed
from gap_head.settings import GapSettings
from gapcoref.data_prep.core.gap import GapExample
from gapcoref.data_prep.corpora.datasets import public_name
from gapcoref.data_prep.utilities.errors import warn
from gapcoref.data_prep.utilities.messages import listed


def divided(examples: Sequence[GapExample], share: float) -> tuple[list[GapExample], list[GapExample]]:
    """About this share of the rows, and the rest. Rows that have one text stay together."""
    parts: tuple[list[GapExample], list[GapExample]] = [], []
    for example in examples:
        parts[zlib.crc32(example.text.encode("utf-8", "replace")) >= share * 2**32].append(example)
    return parts


def training_rows(ranker: Ranker, examples: Sequence[GapExample], settings: GapSettings) -> list[Row]:
    """The rows and the twins that the settings ask for, with their features in the cache."""
    name = public_name(settings.train)
    rows = prepare_rows(ranker, examples, name)
    if cropped := [row.example.id for row in rows if row.question.places]:
        warn(f"{name}: long rows are cropped to the sentences around the pronoun, A and B: {listed(cropped)}")
    if settings.swapped_twins:
        rows += prepare_twins(ranker, examples, name)
    if settings.renamed_twins:
        twins = prepare_rows(ranker, renamed(examples), f"{name} with other names")
        rows += [twin._replace(twin_of=original) for twin, original in zip(twins, examples, strict=True)]
    return rows
