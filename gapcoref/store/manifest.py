"""Finds a model's folder, and reads and checks its manifest. docs/models.md gives the format."""

import json
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from e2e_coref.settings import ENCODER_TABLE, Count, EncoderSettings, RankerSettings
from gap_head.settings import FunnelSettings
from gapcoref.data_prep.utilities.atomic import write_text
from gapcoref.data_prep.utilities.errors import InputError, ModelError
from gapcoref.store.own_data import is_public, read_own_data
from gapcoref.store.validation import validated

FORMAT_VERSION = 2
MANIFEST, WEIGHTS, ENCODER_FOLDER, FUNNEL_FOLDER = "manifest.json", "weights.h5", "encoder", "funnel"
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


@dataclass(frozen=True)
class _SideHead:
    settings: dict[str, Any]
    weights_sha256: str


@dataclass(frozen=True)
class _Fields:
    components: tuple[str, ...]
    settings: dict[str, Any]
    feature_recipe: dict[str, Any]
    tuned: dict[str, Any]
    trained_on: dict[str, str]
    weights_sha256: str
    encoder_sha256: dict[str, str] | None = None
    side_heads: dict[str, _SideHead] = field(default_factory=dict)


@dataclass(frozen=True)
class Manifest:
    folder: Path
    fields: dict[str, Any]
    system: str
    """`ranker`, or the name of a system that answers only GAP rows."""
    settings: dict[str, Any]
    """Each group of fields["settings"] as its dataclass, with whole paths."""

    @property
    def is_rule(self) -> bool:
        return "seed" in self.settings

    @property
    def weights_mark(self) -> str:
        """Stands for the model in a run's settings, so that it may move but not change."""
        return f"weights {self.fields['weights_sha256'][:12]}"

    @property
    def trained_on(self) -> dict[str, list[str]]:
        """By dataset, a fingerprint of each text. Those of the user's files come from the run's folder."""
        own = {name: list(marks) for name, marks in read_own_data(self.folder).fingerprints.items()}
        return {dataset: marks.split() for dataset, marks in self.fields["trained_on"].items()} | own

    @property
    def side_heads(self) -> dict[str, Any]:
        """By name, each one's `settings` and `weights_sha256`."""
        return self.fields.get("side_heads", {})

    def bundled(self, encoder: EncoderSettings) -> dict[str, Any]:
        """`Encoder`'s options for this folder's own copy of that encoder, if it has one."""
        if not (self.folder / ENCODER_FOLDER).is_dir() or encoder.name != self.settings["encoder"].name:
            return {}
        return {"folder": self.folder / ENCODER_FOLDER, "checksums": self.fields.get("encoder_sha256")}


def side_head_file(name: str) -> str:
    return f"side-{name}.h5"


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


def read_any_manifest(model: str | os.PathLike[str]) -> Manifest:
    folder = find_model(model)
    with blaming_manifest(folder):
        fields = json.loads((folder / MANIFEST).read_text(encoding="utf-8-sig"))
        version = fields.get("format_version") if isinstance(fields, dict) else None
        if not isinstance(version, int) or version < 1:
            raise ValueError("it has no format_version")
        if version > FORMAT_VERSION:
            raise ModelError(
                f"{folder}: the model has format version {version}, and this gapcoref reads up to "
                f"{FORMAT_VERSION}. Upgrade gapcoref."
            )
        system = fields.get("system", "ranker")
        if not (groups := _groups_of_settings(system)):
            raise ModelError(f"{folder}: this gapcoref has no system {system!r}. Upgrade gapcoref.")
        checked = validated(_Fields, fields, extra="ignore")
        known = FEATURE_RECIPE["version"] if system == "ranker" else GAP_FEATURE_VERSION
        if checked.feature_recipe.get("version") != known:
            raise ModelError(
                f"{folder}: this gapcoref does not know the model's feature recipe. Upgrade gapcoref."
            )
        settings = {
            name: validated(kind, checked.settings[name], name)
            for name, kind in groups.items()
            if name != "funnel" or name in checked.components
        }
    return Manifest(
        folder, fields, system, with_vector_files(settings, lambda file: str(absolute(folder) / file))
    )


def read_manifest(model: str | os.PathLike[str]) -> Manifest:
    """Of a span ranker."""
    if (manifest := read_any_manifest(model)).system != "ranker":
        raise ModelError(
            f"{manifest.folder}: the {manifest.system} model only answers GAP rows, in `predict`, "
            "`evaluate` and `bias`; this needs a span-ranking model, such as base"
        )
    return manifest


def write_manifest(folder: Path, fields: Mapping[str, Any]) -> None:
    """Leaves out the names and fingerprints of the user's own files, as a model folder may be shared."""
    public = {name: marks for name, marks in fields["trained_on"].items() if is_public(name)}
    fields = {**fields, "trained_on": public}
    write_text(folder / MANIFEST, json.dumps(fields, indent=2, default=asdict) + "\n")


def _groups_of_settings(system: object) -> dict[str, Any]:
    if system == "ranker":
        return {"encoder": EncoderSettings, "ranker": RankerSettings, "funnel": FunnelSettings}
    from gap_head.ensemble.settings import NETWORKS, RULES, EnsembleSettings

    if system in ("ensemble", *NETWORKS):
        return {"encoder": EncoderSettings, "ensemble": EnsembleSettings}
    return {"seed": Count} if system in RULES else {}


def with_vector_files(settings: dict[str, Any], change: Callable[[str], str]) -> dict[str, Any]:
    """These groups of settings, with the path of each file of word vectors changed."""

    def changed(vectors: str) -> str:
        return vectors if vectors == ENCODER_TABLE else change(vectors)

    settings = dict(settings)
    if ranker := settings.get("ranker"):
        settings["ranker"] = replace(ranker, static_vectors=tuple(map(changed, ranker.static_vectors)))
    if ensemble := settings.get("ensemble"):
        inputs = replace(ensemble.inputs, static_vectors=changed(ensemble.inputs.static_vectors))
        settings["ensemble"] = replace(ensemble, inputs=inputs)
    return settings


@contextmanager
def blaming_manifest(folder: Path) -> Iterator[None]:
    try:
        yield
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise ModelError(f"{folder / MANIFEST}: the manifest is damaged ({cause})") from error


def require_replaceable(folder: Path) -> None:
    """A model folder is replaced whole, so it must hold nothing of the user's own."""
    names = [MANIFEST, WEIGHTS, side_head_file("*"), ENCODER_FOLDER, "vectors-*.txt"]
    ours = names if (folder / MANIFEST).exists() else []
    if ours and (folder / FUNNEL_FOLDER / MANIFEST).exists():
        ours.append(FUNNEL_FOLDER)
    for path in sorted(folder.glob("*")):
        if not any(map(path.match, ours)):
            raise InputError(f"writing the model here would delete {path.name}; name a new folder", folder)
