"""What a model learned from the user's own files. It lies beside the model, which is shared without it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from e2e_coref.settings import Corpus
from gapcoref.data_prep.corpora.datasets import DATASETS
from gapcoref.data_prep.utilities.atomic import write_text
from gapcoref.store.validation import read_stored

OWN_DATA = "own-data.json"
SAMPLE_PREFIX = "sample:"


@dataclass(frozen=True)
class OwnData:
    fingerprints: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """By file name, one for each text."""
    corpora: tuple[Corpus, ...] = ()
    """With whole paths, so that fine-tuning can replay them."""
    confidence_dev: str = ""
    """The checksum of the documents that the confidence of rewriting was fitted on."""


def is_public(dataset: str) -> bool:
    return dataset in DATASETS or dataset.startswith(SAMPLE_PREFIX)


def _path_for(model: Path) -> Path | None:
    """Only a run's folder has the file, and it calls its model `model`."""
    model = model.resolve()
    return model.parent / OWN_DATA if model.name == "model" else None


def read_own_data(model: Path) -> OwnData:
    if not (path := _path_for(model)) or not path.is_file():
        return OwnData()
    return read_stored(OwnData, path, "the model works without it, so delete it")


def write_own_data(model: Path, trained_on: Mapping[str, Sequence[str]], corpora: Sequence[Corpus]) -> None:
    """Keeps the entries of `trained_on` that a manifest may not hold."""
    fingerprints = {name: own for name, own in trained_on.items() if not is_public(name)}
    _write(model, OwnData(fingerprints, tuple(corpora)))


def note_confidence_dev(model: Path, checksum: str) -> None:
    _write(model, replace(read_own_data(model), confidence_dev=checksum))


def _write(model: Path, data: OwnData) -> None:
    if (path := _path_for(model)) and (data != OwnData() or path.exists()):
        write_text(path, json.dumps(asdict(data)) + "\n")
