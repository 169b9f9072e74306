"""The files of any model folder: a JSON manifest, float16 HDF5 weights, and perhaps the encoder."""

import hashlib
import json
import shutil
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from e2e_coref.encoder.files import FILE_NAMES
from e2e_coref.weights import Arrays
from gapcoref.data_prep.errors import InputError, ModelError
from gapcoref.store.manifest import ENCODER_FOLDER, MANIFEST, WEIGHTS, Manifest


def copy_encoder(source: Path, model_folder: Path) -> None:
    (model_folder / ENCODER_FOLDER).mkdir()
    for file in FILE_NAMES:
        shutil.copyfile(source / file, model_folder / ENCODER_FOLDER / file)


def write_manifest(folder: Path, fields: dict[str, Any]) -> None:
    (folder / MANIFEST).write_text(json.dumps(fields, indent=2) + "\n", encoding="utf-8")


def write_weights(path: Path, components: dict[str, Arrays]) -> None:
    with h5py.File(path, "w", locking=False) as file:
        for component, arrays in components.items():
            for name, array in arrays.items():
                if not np.all(np.abs(array) < np.finfo(np.float16).max):
                    raise ModelError(f"the weights {name} do not fit float16; the training has diverged")
                file[f"{component}/{name}"] = array.astype(np.float16)


def read_weights(manifest: Manifest) -> dict[str, Arrays]:
    path = manifest.folder / WEIGHTS
    if not path.is_file():
        raise ModelError(f"{manifest.folder}: the model is damaged ({WEIGHTS} is missing)")
    if sha256_of(path) != manifest.fields["weights_sha256"]:
        raise ModelError(f"{path}: the weights are damaged (their checksum is not the manifest's)")
    with h5py.File(path, "r", locking=False) as file:
        return {
            component: {name: array[()] for name, array in group.items()} for component, group in file.items()
        }


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def require_replaceable(folder: Path, *also_ours: str) -> None:
    """A model folder is replaced whole, so it must hold nothing of the user's own."""
    is_model = (folder / MANIFEST).exists()
    ours = (MANIFEST, WEIGHTS, ENCODER_FOLDER, "vectors-*.txt", *also_ours) if is_model else ()
    for path in sorted(folder.glob("*")):
        if not any(map(path.match, ours)):
            raise InputError(f"writing the model here would delete {path.name}; name a new folder", folder)
