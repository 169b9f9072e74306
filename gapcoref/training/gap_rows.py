"""GAP rows for training: which of them each stage may learn from, and their counterfactual twins."""

import zlib
from collections.abc import Sequence

from e2e_coref.ranker import Ranker
from gap_head.questions import Row, prepare_rows
from gap_head.renaming import renamed
from gap_head.settings import GapSettings
from gapcoref.data_prep.core.gap import GapExample
from gapcoref.data_prep.corpora.datasets import load_examples, public_name
from gapcoref.data_prep.utilities.errors import InputError, SettingError, warn
from gapcoref.data_prep.utilities.messages import listed
from gapcoref.eval.bias.gender_swap import swap_genders
from gapcoref.training.data import locate, warn_of_test_splits
from gapcoref.training.experiments import Experiment

Splits = dict[str, list[GapExample]]
"""The rows of `train` and of `dev`."""


def load_labelled_rows(source: str) -> list[GapExample]:
    examples = load_examples(locate(source)) if source else []
    for example in examples:
        if example.labels is None:
            raise InputError(f"fine-tuning needs A-coref and B-coref, and row {example.id} has none", source)
    return examples


def load_gap_splits(settings: GapSettings) -> Splits:
    if not settings.train:
        raise SettingError("gap.train is empty; name GAP-style rows there, or pass --train")
    warn_of_test_splits(settings.train, settings.dev)
    return {"train": load_labelled_rows(settings.train), "dev": load_labelled_rows(settings.dev)}


def mixed_in_rows(experiment: Experiment) -> Splits:
    """The rows that `train` reads, if any. `finetune` gets the other training rows."""
    if not (share := experiment.training.gap_share):
        return {}
    examples = load_gap_splits(experiment.gap)
    if not (rows := divided(examples["train"], share)[0]):
        raise SettingError(f"training.gap_share={share:g} takes none of the rows of {experiment.gap.train}")
    return examples | {"train": rows}


def finetuning_rows(experiment: Experiment) -> Splits:
    """Refuses whatever would stop `finetune` later."""
    settings, layers = experiment.gap, experiment.encoder.layers
    reads_a_layer = experiment.ranker.language_model and settings.funnel.input == "evidence"
    if reads_a_layer and settings.funnel.layer not in layers:
        raise SettingError(f"gap.funnel.layer must be among encoder.layers {list(layers)}")
    examples, share = load_gap_splits(settings), experiment.training.gap_share
    # The funnel would overtrust a ranker that has fitted its rows.
    if not (rows := divided(examples["train"], share)[1]):
        raise SettingError(f"training.gap_share={share:g} leaves no row of {settings.train} for the funnel")
    return examples | {"train": rows}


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

    def twins(originals: Sequence[GapExample], copies: Sequence[GapExample], description: str) -> list[Row]:
        prepared = prepare_rows(ranker, copies, description)
        return [twin._replace(twin_of=original) for twin, original in zip(prepared, originals, strict=True)]

    if settings.swapped_twins:
        gendered = [example for example in examples if example.gender != "other"]
        rows += twins(gendered, swap_genders(gendered), f"the twins of {name}")
    if settings.renamed_twins:
        rows += twins(examples, renamed(examples), f"{name} with other names")
    return rows
