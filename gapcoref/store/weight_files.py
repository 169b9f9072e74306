"""Networks' weights in an HDF5 file: float16, a group for each network, and checked by a checksum."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from e2e_coref.weights import Arrays, get_weights, set_weights
from gapcoref.data_prep.utilities.errors import ModelError


def write_weights(path: Path, networks: Mapping[str, Any]) -> str:
    """Gives the file's checksum."""
    with h5py.File(path, "w", locking=False) as file:
        for component, network in networks.items():
            for name, array in get_weights(network).items():
                if not np.all(np.abs(array) < np.finfo(np.float16).max):
                    raise ModelError(f"the weights {name} do not fit float16; the training has diverged")
                file[f"{component}/{name}"] = array.astype(np.float16)
    return _sha256_of(path)


def read_weights(path: Path, sha256: str) -> dict[str, Arrays]:
    if not path.is_file():
        raise ModelError(f"{path.parent}: the model is damaged ({path.name} is missing)")
    if _sha256_of(path) != sha256:
        raise ModelError(f"{path}: the weights are damaged (their checksum is not the manifest's)")
    with h5py.File(path, "r", locking=False) as file:
        return {
            component: {name: array[()] for name, array in group.items()} for component, group in file.items()
        }


def fill_networks(networks: Mapping[str, Any], weights: Mapping[str, Arrays], folder: Path) -> None:
    """`folder` is the model's, which an error names."""
    try:
        for component, network in networks.items():
            set_weights(network, weights.get(component, {}))
    except ModelError as error:
        raise ModelError(f"{folder}: {error}") from error


def _sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
