"""Finds a model's folder and reads its manifest, without TensorFlow. docs/models.md gives the format."""

import json
import os
from pathlib import Path
from typing import Any, NamedTuple

from data_prep.errors import ModelError
from e2e_coref.settings import ENCODER_TABLE

FORMAT_VERSION = 1
MANIFEST, WEIGHTS, ENCODER_FOLDER = "manifest.json", "weights.h5", "encoder"
SHIPPED = Path(__file__).parent / "models"

FEATURE_RECIPE = {
    "version": 1,
    "pieces": "running text with its original spacing, plain quotes, at most 32 characters of a word",
    "word_vector": "mean of its pieces",
    "attention_band": [128, 63],
    "characters": "first 24 UTF-8 bytes",
}
"""How words become features. Weights are only right for the recipe that they were trained with."""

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


def shipped_models() -> list[str]:
    return sorted(path.parent.name for path in SHIPPED.glob(f"*/{MANIFEST}"))


def find_model(model: str | os.PathLike[str]) -> Path:
    """A shipped name, a model folder, or the folder of a run that holds one."""
    if isinstance(model, str) and model in shipped_models():
        return SHIPPED / model
    folder = Path(model).expanduser()
    for candidate in (folder, folder / "model"):
        if (candidate / MANIFEST).is_file():
            return candidate
    if folder.is_dir():
        raise ModelError(f"{folder}: this is not a model folder, as it has no {MANIFEST}")
    raise ModelError(f"{model}: no such model folder; the shipped models are {', '.join(shipped_models())}")


def read_manifest(model: str | os.PathLike[str]) -> Manifest:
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
    missing = [key for key, kind in _REQUIRED.items() if not isinstance(fields.get(key), kind)]
    missing = missing or [key for key in ("encoder", "ranker", "funnel") if key not in fields["settings"]]
    if missing:
        raise ModelError(f"{path}: the manifest is damaged (it lacks {', '.join(missing)})")
    if fields["feature_recipe"].get("version") != FEATURE_RECIPE["version"]:
        raise ModelError(
            f"{folder}: this gapcoref does not know the model's feature recipe. Upgrade gapcoref."
        )
    _locate_vector_files(fields["settings"]["ranker"], folder)
    return Manifest(folder, fields)


def _locate_vector_files(ranker: Any, folder: Path) -> None:
    """An exported model names its files of word vectors from its own folder."""
    if isinstance(ranker, dict) and isinstance(names := ranker.get("static_vectors"), list):
        ranker["static_vectors"] = [
            name if name == ENCODER_TABLE else str(folder.resolve() / str(name)) for name in names
        ]
