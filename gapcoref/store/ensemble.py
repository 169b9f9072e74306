"""Model folders of the ensemble, its networks and the baselines. docs/ensemble.md gives the format."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from e2e_coref.encoder.files import encoder_folder
from e2e_coref.settings import ENCODER_TABLE, EncoderSettings
from e2e_coref.weights import get_weights, set_weights
from gap_head.calibration import Calibration
from gap_head.ensemble.baselines import SETTINGS, Baseline
from gap_head.ensemble.member import Member
from gap_head.ensemble.model import Ensemble
from gap_head.ensemble.parsing import parser_name
from gap_head.ensemble.reading import Reader
from gap_head.ensemble.settings import NETWORKS, RULES, EnsembleSettings
from gapcoref import __version__
from gapcoref.data_prep.atomic import atomic_folder
from gapcoref.data_prep.errors import InputError, ModelError, SettingError, warn
from gapcoref.store import models as model_store
from gapcoref.store.files import (
    copy_encoder,
    read_weights,
    require_replaceable,
    sha256_of,
    write_manifest,
    write_weights,
)
from gapcoref.store.manifest import (
    ENCODER_FOLDER,
    FORMAT_VERSION,
    GAP_FEATURE_VERSION,
    MANIFEST,
    WEIGHTS,
    Manifest,
    find_model,
    read_gap_manifest,
)
from gapcoref.store.validation import validated

FUNNEL_FOLDER, _VECTORS = "funnel", "vectors-0.txt"


def save_gap_model(model: Ensemble | Baseline, folder: Path, *, funnel: Path | None = None) -> None:
    """`funnel` is the folder of the model that is the ensemble's member of that name."""
    members = model.members if isinstance(model, Ensemble) else []
    require_replaceable(folder, FUNNEL_FOLDER)
    with atomic_folder(folder) as partial:
        write_weights(partial / WEIGHTS, {m.name: get_weights(m.network) for m in members})
        fields = {
            "format_version": FORMAT_VERSION,
            "written_by": f"gapcoref {__version__}",
            "system": model.system,
            "components": [member.name for member in members],
            **_settings_and_tuned(model),
            "feature_recipe": {"version": GAP_FEATURE_VERSION, "parser": parser_name()},
            "weights_sha256": sha256_of(partial / WEIGHTS),
            "trained_on": {name: " ".join(marks) for name, marks in model.trained_on.items()},
        }
        write_manifest(partial, fields)
        if isinstance(model, Ensemble) and model.reader.encoder_folder:
            copy_encoder(model.reader.encoder_folder, partial)
        if funnel:
            model_store.copy_model(funnel, partial / FUNNEL_FOLDER)


def _settings_and_tuned(model: Ensemble | Baseline) -> dict[str, Any]:
    if isinstance(model, Baseline):
        return {"settings": {"seed": model.seed}, "tuned": {"probabilities": model.tables}}
    calibration = {member.name: member.calibration.to_store() for member in model.members}
    return {
        "settings": {"encoder": asdict(model.reader.encoder_settings), "ensemble": asdict(model.settings)},
        "tuned": {"weights": model.weights, "calibration": calibration},
    }


def load_gap_model(name: str | os.PathLike[str], *, cache: bool = False) -> Ensemble | Baseline:
    manifest = read_gap_manifest(name)
    folder, fields = manifest
    with _blaming(manifest):
        if (parser := fields["feature_recipe"]["parser"]) != parser_name():
            warn(f"the model learned from parses by {parser}, and these are by {parser_name()}")
        model = _baseline(fields, cache) if fields["system"] in RULES else _ensemble(manifest, cache)
        model.trained_on = trained_on(manifest)
    if isinstance(model, Ensemble):
        for member in model.members:
            restore(member, manifest)
        if "funnel" in model.weights:
            model.funnel = model_store.load_model(folder / FUNNEL_FOLDER, cache=cache)
    return model


def _baseline(fields: dict[str, Any], cache: bool) -> Baseline:
    stored = fields["tuned"]["probabilities"]
    tables = {str(spans): np.array(stored[spans], float).reshape(3, 3).tolist() for spans in SETTINGS}
    return Baseline(fields["system"], int(fields["settings"]["seed"]), tables, cache=cache)


def _ensemble(manifest: Manifest, cache: bool) -> Ensemble:
    fields = manifest.fields
    settings = validated(EnsembleSettings, fields["settings"]["ensemble"], "ensemble")
    encoder = validated(EncoderSettings, fields["settings"]["encoder"], "encoder")
    reader = Reader(settings.inputs, encoder, folder=bundled_encoder(manifest.folder), cache=cache)
    weights = {name: float(weight) for name, weight in fields["tuned"]["weights"].items()}
    if not (set(weights) <= {*NETWORKS, "funnel"} and sum(weights.values()) > 0 <= min(weights.values())):
        raise ValueError(f"the members' weights are {json.dumps(weights)}")
    members = [Member(name, settings, reader) for name in weights if name != "funnel"]
    return Ensemble(fields["system"], settings, reader, members, weights)


def restore(member: Member, manifest: Manifest) -> None:
    """Gives `member` the weights and the calibration of its namesake in a model folder."""
    arrays = read_weights(manifest).get(member.name, {})
    with _blaming(manifest):
        stored = manifest.fields["tuned"]["calibration"][member.name]
        member.calibration = Calibration.from_stored(stored)
    try:
        set_weights(member.network, arrays)
    except ModelError as error:
        raise ModelError(f"{manifest.folder}: {error}") from error


def trained_on(manifest: Manifest) -> dict[str, list[str]]:
    with _blaming(manifest):
        return {dataset: marks.split() for dataset, marks in manifest.fields["trained_on"].items()}


def bundled_encoder(model: str | os.PathLike[str]) -> Path | None:
    folder = find_model(model) / ENCODER_FOLDER
    return folder if folder.is_dir() else None


def export_gap_model(name: str, target: Path) -> None:
    """Copies a model with its encoder, word vectors and funnel, so that it loads with no network."""
    manifest = read_gap_manifest(name)
    folder, fields = manifest
    read_weights(manifest)
    require_replaceable(target, FUNNEL_FOLDER)
    with atomic_folder(target) as partial, _blaming(manifest):
        shutil.copyfile(folder / WEIGHTS, partial / WEIGHTS)
        if fields["system"] not in RULES:
            encoder, inputs = fields["settings"]["encoder"], fields["settings"]["ensemble"]["inputs"]
            if inputs["encoder_vectors"] or inputs["static_vectors"] == ENCODER_TABLE:
                source = bundled_encoder(folder) or encoder_folder(encoder["name"], encoder["revision"])
                copy_encoder(source, partial)
            if inputs["static_vectors"] != ENCODER_TABLE:
                shutil.copyfile(inputs["static_vectors"], partial / _VECTORS)
                inputs["static_vectors"] = _VECTORS
            if "funnel" in fields["tuned"]["weights"]:
                model_store.export_model(str(folder / FUNNEL_FOLDER), partial / FUNNEL_FOLDER)
        write_manifest(partial, fields)


@contextmanager
def _blaming(manifest: Manifest) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (SettingError, KeyError, TypeError, ValueError, AttributeError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise ModelError(f"{manifest.folder / MANIFEST}: the manifest is damaged ({cause})") from error
