"""Saves, loads and exports the folder of any kind of model. docs/models.md gives the format.

The ensemble's code needs TensorFlow, so it is imported only where such a model is built.
"""

import json
import os
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from e2e_coref.encoder.encoder import Encoder
from e2e_coref.encoder.files import FILE_NAMES
from e2e_coref.gender_swap.switch import wants_second_reading
from e2e_coref.layers.extra_scorers import UnknownScorer
from e2e_coref.names.scorer import shipped_coefficients
from e2e_coref.precision import Precision, pick_precision
from e2e_coref.ranker import Ranker
from e2e_coref.settings import Corpus, EncoderSettings, RankerSettings
from e2e_coref.weights import Arrays, get_weights
from gap_head.answering import Answerer
from gap_head.calibration import Calibration
from gap_head.scorer import PronounScorer
from gapcoref import __version__
from gapcoref.data_prep.utilities.atomic import atomic_folder
from gapcoref.data_prep.utilities.errors import SettingError, warn
from gapcoref.data_prep.utilities.progress import log
from gapcoref.model import Model
from gapcoref.store.borrowing import edit_calibration_of, model_of
from gapcoref.store.manifest import (
    ENCODER_FOLDER,
    FEATURE_RECIPE,
    FORMAT_VERSION,
    FUNNEL_FOLDER,
    GAP_FEATURE_VERSION,
    MANIFEST,
    WEIGHTS,
    Manifest,
    blaming_manifest,
    read_any_manifest,
    read_manifest,
    require_replaceable,
    with_vector_files,
    write_manifest,
)
from gapcoref.store.own_data import read_own_data, write_own_data
from gapcoref.store.side_heads import copy_side_head_files, read_side_heads, write_side_heads
from gapcoref.store.trimming import trimmed
from gapcoref.store.weight_files import fill_networks, read_weights, write_weights

if TYPE_CHECKING:
    from gap_head.ensemble.baselines import Baseline
    from gap_head.ensemble.member import Member
    from gap_head.ensemble.model import Ensemble


class _Contents(NamedTuple):
    networks: dict[str, Any]
    settings: dict[str, Any]
    tuned: dict[str, Any]
    feature_recipe: Mapping[str, Any]
    encoder: Encoder | None


def save_model(
    model: "Model | Ensemble | Baseline",
    folder: Path,
    *,
    funnel: Path | None = None,
    own_corpora: Sequence[Corpus] = (),
) -> None:
    """`funnel` is the folder of the model that is an ensemble's member of that name.

    `own_corpora` are the user's files that the model has learned from, which are noted beside `folder`.
    """
    contents = _ranker_contents(model) if isinstance(model, Model) else _gap_contents(model)
    require_replaceable(folder)
    with atomic_folder(folder) as partial:
        fields = {
            "format_version": FORMAT_VERSION,
            "written_by": f"gapcoref {__version__}",
            **({} if isinstance(model, Model) else {"system": model.system}),
            "components": list(contents.networks),
            "settings": contents.settings,
            "feature_recipe": contents.feature_recipe,
            "tuned": contents.tuned,
            "weights_sha256": write_weights(partial / WEIGHTS, contents.networks),
            "trained_on": {name: " ".join(marks) for name, marks in model.trained_on.items()},
        }
        if isinstance(model, Model) and model.side_heads:
            fields["side_heads"] = write_side_heads(partial, model.side_heads.values())
        if contents.encoder and contents.encoder.bundled:  # What grew from an export must work offline too.
            fields |= _bundle(contents.encoder, partial)
        if funnel:
            _copy_files(funnel, partial / FUNNEL_FOLDER)
        write_manifest(partial, fields)
    write_own_data(folder, model.trained_on, own_corpora)


def _ranker_contents(model: Model) -> _Contents:
    ranker, scorer, encoder = model.ranker, model.scorer, model.ranker.reader.encoder
    networks: dict[str, Any] = {"ranker": ranker.network}
    settings: dict[str, Any] = {"encoder": encoder.settings, "ranker": ranker.settings, "funnel": None}
    tuned: dict[str, Any] = {
        "default_scheme": ranker.default_scheme,
        "singleton_threshold": ranker.singleton_threshold,
    }
    if model.edit_calibration.fitted_on:
        tuned["rewriting"] = model.edit_calibration
    if encoder.adapters:
        networks["adapters"] = encoder.adapters
    if scorer:
        networks["funnel"], settings["funnel"] = scorer.funnel, scorer.settings
        tuned["calibration"] = scorer.calibration.to_store()
        tuned["rescoring_weight"] = scorer.rescoring_weight
        tuned["rescored_pronouns"] = sorted(scorer.pronouns)
    return _Contents(networks, settings, tuned, FEATURE_RECIPE, encoder)


def _gap_contents(model: "Ensemble | Baseline") -> _Contents:
    from gap_head.ensemble.baselines import Baseline
    from gap_head.ensemble.parsing import parser_name

    recipe = {"version": GAP_FEATURE_VERSION, "parser": parser_name()}
    if isinstance(model, Baseline):
        return _Contents({}, {"seed": model.seed}, {"probabilities": model.tables}, recipe, None)
    return _Contents(
        {member.name: member.network for member in model.members},
        {"encoder": model.reader.encoder_settings, "ensemble": model.settings},
        {"weights": model.weights, "calibration": {m.name: m.calibration.to_store() for m in model.members}},
        recipe,
        model.reader.encoder,
    )


def load_any_model(name: str | os.PathLike[str], *, cache: bool = False) -> Answerer:
    manifest = read_any_manifest(name)
    return load_model(name, cache=cache) if manifest.system == "ranker" else _load_gap_model(manifest, cache)


def load_model(
    name: str | os.PathLike[str] = "base",
    *,
    encoder: EncoderSettings | None = None,
    ranker: RankerSettings | None = None,
    precision: Precision | None = None,
    cache: bool = False,
    second_reading: bool | None = None,
) -> Model:
    """A span ranker. It can train only if given `encoder` and `ranker`, settings that must fit its weights.

    Without `precision` it is float32, unless GAPCOREF_PRECISION says otherwise. Without `second_reading`,
    GAPCOREF_SECOND_READING decides.
    """
    swaps_genders = wants_second_reading(second_reading)
    manifest, precision = read_manifest(name), pick_precision(precision)
    settings, tuned, weights = manifest.settings, manifest.fields["tuned"], _read_weights(manifest)
    for_training, adapters = bool(encoder or ranker), weights.get("adapters")
    cache = cache and (for_training or precision == "float32")  # To score in int8 is quick enough without.
    encoder, ranker = encoder or settings["encoder"], ranker or settings["ranker"]
    try:
        if adapters and _adapter_shape(encoder) != _adapter_shape(settings["encoder"]):
            raise SettingError("it has adapters, whose layers and rank cannot change")
        opened = Encoder(
            encoder, **manifest.bundled(encoder), adapters=adapters, precision=precision, cache=cache
        )
        model = model_of(
            Ranker(opened, ranker, frozen=not for_training), read_side_heads(manifest, opened, ranker)
        )
        model.trained_on, model.swaps_genders = manifest.trained_on, swaps_genders
        if "funnel" in settings and encoder.depth < settings["encoder"].depth:
            log.info("The funnel read the layers that are cut, so it is dropped; `finetune` trains another.")
        elif "funnel" in settings:
            model.scorer = PronounScorer(settings["funnel"], model.ranker.reader, frozen=not for_training)
    except UnknownScorer:
        raise
    except SettingError as error:
        if for_training:
            raise SettingError(f"the settings do not fit the model {name}: {error}") from error
        with blaming_manifest(manifest.folder):
            raise
    if "ontogum:train" in model.trained_on:  # Its use is restricted already, so PDNC takes nothing away.
        model.name_coefficients = shipped_coefficients("novels")
    model.edit_calibration = edit_calibration_of(manifest)
    with blaming_manifest(manifest.folder):
        model.ranker.singleton_threshold = float(tuned["singleton_threshold"])
        if tuned.get("default_scheme") == "litbank":
            model.ranker.default_scheme = "litbank"
        if model.scorer:
            model.scorer.calibration = Calibration.from_stored(tuned["calibration"])
            model.scorer.rescoring_weight = float(tuned["rescoring_weight"])
            model.scorer.pronouns = frozenset(tuned["rescored_pronouns"])
    if not settings["ranker"].extra_scorers:  # Any that the caller added keep their starting weights.
        for key, array in get_weights(model.ranker.network.extra_scorers).items():
            weights.setdefault("ranker", {})[f"extra_scorers.{key}"] = array
    if for_training:
        weights["ranker"] = trimmed(weights["ranker"], settings["encoder"].depth, encoder, ranker)
    if opened.adapters and not settings["encoder"].adapter_rank:
        weights["adapters"] = get_weights(opened.adapters)
    fill_networks(_ranker_contents(model).networks, weights, manifest.folder)
    if precision == "int8" and ranker.language_model:
        opened.runner()  # A first use converts it, which should not delay a request.
    return model


def _adapter_shape(settings: EncoderSettings) -> tuple[object, ...]:
    return settings.adapter_rank, settings.adapter_layers


def _load_gap_model(manifest: Manifest, cache: bool) -> "Ensemble | Baseline":
    from gap_head.ensemble.baselines import SETTINGS, Baseline
    from gap_head.ensemble.member import Member
    from gap_head.ensemble.model import Ensemble
    from gap_head.ensemble.parsing import parser_name
    from gap_head.ensemble.reading import Reader

    fields, tuned = manifest.fields, manifest.fields["tuned"]
    with blaming_manifest(manifest.folder):
        if (parser := fields["feature_recipe"]["parser"]) != parser_name():
            warn(f"the model learned from parses by {parser}, and these are by {parser_name()}")
        if manifest.is_rule:
            stored = tuned["probabilities"]
            tables = {str(spans): np.array(stored[spans], float).reshape(3, 3).tolist() for spans in SETTINGS}
            return Baseline(manifest.system, manifest.settings["seed"], tables, manifest.trained_on, cache)
        shares = {name: float(weight) for name, weight in tuned["weights"].items()}
        if not (
            set(shares) <= {*fields["components"], "funnel"}
            and sum(shares.values()) > 0 <= min(shares.values())
        ):
            raise ValueError(f"the members' weights are {json.dumps(shares)}")
    settings, encoder = manifest.settings["ensemble"], manifest.settings["encoder"]
    reader = Reader(settings.inputs, encoder, **manifest.bundled(encoder), cache=cache)
    members = [restored(Member(name, settings, reader), manifest) for name in shares if name != "funnel"]
    funnel = load_model(manifest.folder / FUNNEL_FOLDER, cache=cache) if "funnel" in shares else None
    return Ensemble(manifest.system, settings, reader, members, shares, funnel, manifest.trained_on)


def restored(member: "Member", manifest: Manifest) -> "Member":
    """`member`, given the weights and the calibration of its namesake in a model folder."""
    fill_networks({member.name: member.network}, _read_weights(manifest), manifest.folder)
    with blaming_manifest(manifest.folder):
        member.calibration = Calibration.from_stored(manifest.fields["tuned"]["calibration"][member.name])
    return member


def export_model(name: str, target: Path) -> None:
    """Copies a model with its encoder, word vectors and funnel, so that it loads with no network."""
    manifest = read_any_manifest(name)
    _read_weights(manifest)
    require_replaceable(target)
    with atomic_folder(target) as partial:

        def copied(vectors: str) -> str:
            file = f"vectors-{len(list(partial.glob('vectors-*')))}.txt"
            shutil.copyfile(vectors, partial / file)
            return file

        shutil.copyfile(manifest.folder / WEIGHTS, partial / WEIGHTS)
        copy_side_head_files(manifest, partial, manifest.side_heads)
        settings = manifest.fields["settings"] | with_vector_files(manifest.settings, copied)
        fields = manifest.fields | {"settings": settings}
        if "ranker" in settings or (not manifest.is_rule and settings["ensemble"].inputs.reads_encoder):
            fields |= _bundle(Encoder(settings["encoder"], **manifest.bundled(settings["encoder"])), partial)
        if "funnel" in fields["tuned"].get("weights", ()):
            export_model(str(manifest.folder / FUNNEL_FOLDER), partial / FUNNEL_FOLDER)
        write_manifest(partial, fields)


def copy_model(source: Path, target: Path) -> None:
    require_replaceable(target)
    with atomic_folder(target) as partial:
        _copy_files(source, partial)
    write_own_data(target, read_any_manifest(source).trained_on, read_own_data(source).corpora)


def _copy_files(source: Path, target: Path) -> None:
    """Manifests are written anew, since releases up to 0.2.0 put the user's fingerprints in them."""
    shutil.copytree(source, target, dirs_exist_ok=True, copy_function=shutil.copyfile)
    for file in (target / MANIFEST, *target.glob(f"{FUNNEL_FOLDER}/{MANIFEST}")):
        write_manifest(file.parent, read_any_manifest(file.parent).fields)


def _bundle(encoder: Encoder, folder: Path) -> dict[str, Any]:
    """Copies the encoder into a model's folder. Gives the manifest's fields for it."""
    (folder / ENCODER_FOLDER).mkdir()
    for file in FILE_NAMES:
        shutil.copyfile(encoder.folder / file, folder / ENCODER_FOLDER / file)
    return {"encoder_sha256": encoder.checksums}


def _read_weights(manifest: Manifest) -> dict[str, Arrays]:
    return read_weights(manifest.folder / WEIGHTS, manifest.fields["weights_sha256"])
