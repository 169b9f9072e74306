"""The encoder's architecture and weights, read from its configuration and its safetensors file."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors import SafetensorError, safe_open

from gapcoref.data_prep.utilities.errors import ModelError

_SUPPORTED = {
    "model_type": ("bert", "roberta"),
    "hidden_act": ("gelu",),
    "position_embedding_type": ("absolute",),
    "is_decoder": (False,),
}
"""Any other value needs equations that we lack. The first is the default."""
_LAYER_PARTS = {
    "qkv": ("attention.self.query", "attention.self.key", "attention.self.value"),
    "attention_output": ("attention.output.dense",),
    "attention_norm": ("attention.output.LayerNorm",),
    "intermediate": ("intermediate.dense",),
    "output": ("output.dense",),
    "output_norm": ("output.LayerNorm",),
}
_TABLE = "embeddings.word_embeddings.weight"


class Architecture(NamedTuple):
    layers: int
    heads: int
    width: int
    epsilon: float
    first_position: int
    max_subwords: int


class Affine(NamedTuple):
    weight: np.ndarray  # [outputs, inputs], or [D] for a norm
    bias: np.ndarray


Layer = dict[str, Affine]


class EncoderWeights:
    def __init__(self, folder: Path):
        self.architecture = _read_architecture(folder / "config.json")
        self._path = folder / "model.safetensors"

    @cached_property
    def table(self) -> np.ndarray:
        """The input table, mapped from the file: few of its rows are ever read, and processes share those."""
        with self._opened() as (file, keys):
            mapped = np.asarray(np.memmap(self._path, np.uint8, "r"))
            header_end = 8 + int.from_bytes(mapped[:8].tobytes(), "little")
            entry = json.loads(mapped[8:header_end].tobytes())[keys[_TABLE]]
            if entry["dtype"] != "F32":
                return file.get_tensor(keys[_TABLE]).astype(np.float32)
        return mapped[header_end:][slice(*entry["data_offsets"])].view("<f4").reshape(entry["shape"])

    @cached_property
    def _positions(self) -> np.ndarray:
        positions = self._read("embeddings.position_embeddings.weight")[self.architecture.first_position :]
        return positions + self._read("embeddings.token_type_embeddings.weight")[0]

    @cached_property
    def intermediate_size(self) -> int:
        return len(self._read("encoder.layer.0.intermediate.dense.bias"))

    @property
    def query_scale(self) -> float:
        return (self.architecture.width // self.architecture.heads) ** -0.5

    def embed(self, ids: np.ndarray) -> np.ndarray:
        """[subwords, D] of one window, before the input norm."""
        return self.table[ids] + self._positions[: len(ids)]

    def input_norm(self) -> Affine:
        return self._affine("embeddings", "LayerNorm")

    def layer(self, index: int) -> Layer:
        """The attention's scale is folded into the queries, which saves a pass over the scores."""
        layer = {name: self._affine(f"encoder.layer.{index}", *parts) for name, parts in _LAYER_PARTS.items()}
        for array in layer["qkv"]:
            array[: self.architecture.width] *= np.float32(self.query_scale)
        return layer

    def _affine(self, prefix: str, *parts: str) -> Affine:
        return Affine(
            *(self._read(*(f"{prefix}.{part}.{kind}" for part in parts)) for kind in Affine._fields)
        )

    def _read(self, *names: str) -> np.ndarray:
        with self._opened() as (file, keys):  # Opened anew, so that only these tensors' pages are resident.
            return np.concatenate([file.get_tensor(keys[name]) for name in names], dtype=np.float32)

    @contextmanager
    def _opened(self) -> Iterator[tuple[Any, dict[str, str]]]:
        """The file, and its keys by a name that has no task prefix and one spelling for the norms."""
        try:
            with safe_open(self._path, "np") as file:
                yield file, {_plain_name(key): key for key in file.keys()}  # noqa: SIM118 (not a mapping)
        except (SafetensorError, KeyError, TypeError) as error:
            raise ModelError(f"{self._path}: the encoder's weights are damaged ({error})") from error


def _plain_name(key: str) -> str:
    key = key.removeprefix("roberta.").removeprefix("bert.")
    return key.replace(".gamma", ".weight").replace(".beta", ".bias")


def _read_architecture(path: Path) -> Architecture:
    try:
        config = json.loads(path.read_bytes())
        for key, values in _SUPPORTED.items():
            if (value := config.get(key) or values[0]) not in values:
                raise ModelError(
                    f"{path}: the encoder's {key} must be {' or '.join(map(str, values))}, not {value}"
                )
        # RoBERTa numbers its positions from just after the padding id.
        first_position = config["pad_token_id"] + 1 if config["model_type"] == "roberta" else 0
        return Architecture(
            layers=config["num_hidden_layers"],
            heads=config["num_attention_heads"],
            width=config["hidden_size"],
            epsilon=config["layer_norm_eps"],
            first_position=first_position,
            max_subwords=config["max_position_embeddings"] - first_position,
        )
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise ModelError(f"{path}: the encoder's configuration is damaged ({error!r})") from error
