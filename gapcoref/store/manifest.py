"""Finds a model's folder and reads its manifest, without TensorFlow. docs/models.md gives the format."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from e2e_coref.settings import ENCODER_TABLE
from gap_head.ensemble.settings import NETWORKS, RULES
from gapcoref.data_prep.errors import ModelError

FORMAT_VERSION = 1
MANIFEST, WEIGHTS, ENCODER_FOLDER = "manifest.json", "weights.h5", "encoder"
SHIPPED = Path(__file__).parents[1] / "models"

FEATURE_RECIPE = {
    "version": 1,
    "pieces": "running text with its original spacing, plain quotes, at most 32 characters of a word",
    "word_vector": "mean of its pieces",
    "attention_band": [128, 63],
    "characters": "first 24 UTF-8 bytes",
}
"""How words become features. Weights are only right for the recipe that they were trained with."""

GAP_FEATURE_VERSION = 1
"""The same for the ensemble's features."""

_REQUIRED = {
    "components": list,
    "settings": dict,
    "feature_recipe": dict,
    "tuned": dict,
    "trained_on": dict,
    "weights_sha256": str,
}


class Manifest(NamedTuple):
    folder: Path
    fields: dict[str, Any]

    @property
    def weights_mark(self) -> str:
        """Stands for the model in a run's settings, so that it may move but not change."""
        return f"weights {self.fields['weights_sha256'][:12]}"


def shipped_models() -> list[str]:
    return sorted(path.parent.name for path in SHIPPED.glob(f"*/{MANIFEST}"))


def absolute(path: str | os.PathLike[str]) -> Path:
    """Unlike Path's own methods, it leaves an unknown ~user or a loop of links to be found missing."""
    return Path(os.path.realpath(os.path.expanduser(path)))  # noqa: PTH111


def find_model(model: str | os.PathLike[str]) -> Path:
    """A shipped name, a model folder, or the folder of a run that holds one."""
    if isinstance(model, str) and model in shipped_models():
        return SHIPPED / model
    folder = Path(os.path.expanduser(model))  # noqa: PTH111
    for candidate in (folder, folder / "model"):
        if (candidate / MANIFEST).is_file():
            return candidate
    if folder.is_dir():
        raise ModelError(f"{folder}: this is not a model folder, as it has no {MANIFEST}")
    raise ModelError(f"{model}: no such model folder; the shipped models are {', '.join(shipped_models())}")


def system_of(model: str | os.PathLike[str]) -> str:
    """`ranker`, or the name of a system that answers only GAP rows."""
    return _read(model).fields.get("system", "ranker")


def read_manifest(model: str | os.PathLike[str]) -> Manifest:
    """Of a span ranker."""
    folder, fields = manifest = _read(model)
    if (system := fields.get("system", "ranker")) != "ranker":
        raise ModelError(
            f"{folder}: the {system} model only answers GAP rows, in `predict`, `evaluate` and `bias`; "
            "this needs a span-ranking model, such as base"
        )
    _check(manifest, ("encoder", "ranker", "funnel"), FEATURE_RECIPE["version"])
    _locate_vector_files(fields["settings"]["ranker"], folder)
    return manifest


def read_gap_manifest(model: str | os.PathLike[str]) -> Manifest:
    """Of the ensemble, one of its networks, or a baseline."""
    folder, fields = manifest = _read(model)
    is_rule = fields.get("system") in RULES
    _check(manifest, ("seed",) if is_rule else ("encoder", "ensemble"), GAP_FEATURE_VERSION)
    with suppress(KeyError, TypeError):  # A baseline has no inputs, and other damage is named on loading.
        inputs = fields["settings"]["ensemble"]["inputs"]
        inputs["static_vectors"] = _located(inputs["static_vectors"], folder)
    return manifest


def _read(model: str | os.PathLike[str]) -> Manifest:
    folder = find_model(model)
    path = folder / MANIFEST
    try:
        fields = json.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise ModelError(f"{path}: the manifest is damaged ({error})") from error
    version = fields.get("format_version") if isinstance(fields, dict) else None
    if not isinstance(version, int) or version < 1:
        raise ModelError(f"{path}: the manifest is damaged (it has no format_version)")
    if version > FORMAT_VERSION:
        raise ModelError(
            f"{folder}: the model has format version {version}, and this gapcoref reads up to "
            f"{FORMAT_VERSION}. Upgrade gapcoref."
        )
    if fields.get("system", "ranker") not in ("ranker", "ensemble", *NETWORKS, *RULES):
        raise ModelError(f"{folder}: this gapcoref has no system {fields['system']!r}. Upgrade gapcoref.")
    return Manifest(folder, fields)


def _check(manifest: Manifest, settings: Sequence[str], feature_version: object) -> None:
    folder, fields = manifest
    missing = [key for key, kind in _REQUIRED.items() if not isinstance(fields.get(key), kind)]
    missing = missing or [key for key in settings if key not in fields["settings"]]
    if missing:
        raise ModelError(f"{folder / MANIFEST}: the manifest is damaged (it lacks {', '.join(missing)})")
    if fields["feature_recipe"].get("version") != feature_version:
        raise ModelError(
            f"{folder}: this gapcoref does not know the model's feature recipe. Upgrade gapcoref."
        )


def _locate_vector_files(ranker: Any, folder: Path) -> None:
    if isinstance(ranker, dict) and isinstance(names := ranker.get("static_vectors"), list):
        ranker["static_vectors"] = [_located(name, folder) for name in names]


def _located(vectors: Any, folder: Path) -> str:
    """An exported model names its files of word vectors from its own folder."""
    return vectors if vectors == ENCODER_TABLE else str(folder.resolve() / str(vectors))
