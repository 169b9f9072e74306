"""The encoder's weights as arrays, read from its safetensors file."""

import hashlib
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors import SafetensorError, safe_open

from e2e_coref.encoder.files import Architecture
from gapcoref.data_prep.errors import ModelError

Read = Callable[[str], np.ndarray]

_TABLE = "embeddings.word_embeddings.weight"
_SAMPLED_BYTES = 16_384


class Affine(NamedTuple):
    weight: np.ndarray  # [outputs, inputs], or [D] for a norm
    bias: np.ndarray


def _plain_name(key: str) -> str:
    key = key.removeprefix("roberta.").removeprefix("bert.")
    return key.replace(".gamma", ".weight").replace(".beta", ".bias")


@contextmanager
def open_weights(folder: Path) -> Iterator[Read]:
    """Yields a reader of tensors by name, whatever the task prefix or the spelling of the norms."""
    path = folder / "model.safetensors"
    try:
        with safe_open(path, "np") as file:
            keys = {_plain_name(key): key for key in file.keys()}  # noqa: SIM118 (not a mapping)
            yield lambda name: file.get_tensor(keys[name]).astype(np.float32, copy=False)
    except (SafetensorError, KeyError) as error:
        raise ModelError(f"{path}: the encoder's weights are damaged ({error})") from error


def layer_weights(read: Read, index: int) -> dict[str, Affine]:
    def part(*names: str) -> Affine:
        weight, bias = (
            np.concatenate([read(f"encoder.layer.{index}.{name}.{kind}") for name in names])
            for kind in Affine._fields
        )
        return Affine(weight, bias)

    return {
        "attend": part("attention.self.query", "attention.self.key", "attention.self.value"),
        "merge": part("attention.output.dense"),
        "merge_norm": part("attention.output.LayerNorm"),
        "widen": part("intermediate.dense"),
        "narrow": part("output.dense"),
        "narrow_norm": part("output.LayerNorm"),
    }


def input_norm(read: Read) -> Affine:
    return Affine(read("embeddings.LayerNorm.weight"), read("embeddings.LayerNorm.bias"))


def position_vectors(read: Read, architecture: Architecture) -> np.ndarray:
    """What is added to the table's row for each place in a window."""
    positions = read("embeddings.position_embeddings.weight")[architecture.first_position :]
    return positions + read("embeddings.token_type_embeddings.weight")[0]


def input_table(folder: Path) -> np.ndarray:
    """Mapped from the file: few of its rows are ever read, and processes share those."""
    with open_weights(folder) as read:
        stored, layout = _stored(folder)
        entry = layout[_TABLE]
        start, stop = entry["data_offsets"]
        if entry["dtype"] != "F32":
            return read(_TABLE)
        return stored[start:stop].view("<f4").reshape(entry["shape"])


def fingerprint(folder: Path) -> str:
    """Tells two sets of weights apart by the start of every tensor, as hashing them whole takes seconds."""
    with open_weights(folder):
        stored, layout = _stored(folder)
    digest = hashlib.sha256(json.dumps(layout, sort_keys=True).encode())
    for start, stop in sorted(entry["data_offsets"] for entry in layout.values()):
        digest.update(stored[start:stop][:_SAMPLED_BYTES].data)
    return digest.hexdigest()


def _stored(folder: Path) -> tuple[np.ndarray, dict[str, Any]]:
    """The bytes of all tensors, and where each lies. `open_weights` has found the file sound."""
    mapped = np.asarray(np.memmap(folder / "model.safetensors", np.uint8, "r"))
    start = 8 + int.from_bytes(mapped[:8].tobytes(), "little")
    header = json.loads(mapped[8:start].tobytes())
    return mapped[start:], {_plain_name(key): entry for key, entry in header.items() if key != "__metadata__"}
