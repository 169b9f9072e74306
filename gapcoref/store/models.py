"""Saves, loads and exports the folders of span-ranking models. docs/models.md gives the format."""

import os
import shutil
from dataclasses import asdict
from pathlib import Path
from typing import Any

from e2e_coref.encoder.encoder import Encoder
from e2e_coref.encoder.files import encoder_folder
from e2e_coref.layers.extra_scorers import UnknownScorer
from e2e_coref.precision import Precision, pick_precision
from e2e_coref.ranker import Ranker
from e2e_coref.settings import ENCODER_TABLE, EncoderSettings, RankerSettings
from e2e_coref.weights import get_weights, set_weights
from gap_head.calibration import Calibration
from gap_head.scorer import PronounScorer
from gap_head.settings import FunnelSettings
from gapcoref import __version__
from gapcoref.data_prep.atomic import atomic_folder
from gapcoref.data_prep.errors import InputError, ModelError, SettingError
from gapcoref.model import Model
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
    FEATURE_RECIPE,
    FORMAT_VERSION,
    MANIFEST,
    WEIGHTS,
    read_manifest,
)
from gapcoref.store.validation import validated


def save_model(model: Model, folder: Path) -> None:
    ranker, scorer, encoder = model.ranker, model.scorer, model.ranker.reader.encoder
    networks = {"ranker": ranker.network} | ({"funnel": scorer.funnel} if scorer else {})
    tuned: dict[str, Any] = {
        "default_scheme": ranker.default_scheme,
        "singleton_threshold": ranker.singleton_threshold,
    }
    if scorer:
        tuned["calibration"] = scorer.calibration.to_store()
        tuned["rescoring_weight"], tuned["rescored_pronouns"] = (
            scorer.rescoring_weight,
            sorted(scorer.pronouns),
        )
    require_replaceable(folder)
    with atomic_folder(folder) as partial:
        write_weights(partial / WEIGHTS, {name: get_weights(network) for name, network in networks.items()})
        fields = {
            "format_version": FORMAT_VERSION,
            "written_by": f"gapcoref {__version__}",
            "components": list(networks),
            "settings": {
                "encoder": asdict(encoder.settings),
                "ranker": asdict(ranker.settings),
                "funnel": asdict(scorer.settings) if scorer else None,
            },
            "feature_recipe": FEATURE_RECIPE,
            "tuned": tuned,
            "weights_sha256": sha256_of(partial / WEIGHTS),
            "trained_on": {name: " ".join(marks) for name, marks in model.trained_on.items()},
        }
        write_manifest(partial, fields)
        if encoder.bundled:  # What grew from an exported model must work offline too.
            copy_encoder(encoder.folder, partial)


def load_model(
    name: str | os.PathLike[str] = "base",
    *,
    encoder: EncoderSettings | None = None,
    ranker: RankerSettings | None = None,
    precision: Precision | None = None,
    cache: bool = False,
) -> Model:
    """`encoder` and `ranker` replace the stored settings for training; they must fit the stored weights.

    Without `precision` it is float32, unless GAPCOREF_PRECISION says otherwise.
    """
    manifest = read_manifest(name)
    folder, fields = manifest
    weights, replaced = read_weights(manifest), bool(encoder or ranker)
    precision = pick_precision(precision)
    try:
        settings, tuned = fields["settings"], fields["tuned"]
        encoder = encoder or validated(EncoderSettings, settings["encoder"], "encoder")
        ranker = ranker or validated(RankerSettings, settings["ranker"], "ranker")
        bundled = folder / ENCODER_FOLDER if (folder / ENCODER_FOLDER).is_dir() else None
        model = Model(Ranker(Encoder(encoder, folder=bundled, precision=precision, cache=cache), ranker))
        model.trained_on = {dataset: marks.split() for dataset, marks in fields["trained_on"].items()}
        model.ranker.singleton_threshold = float(tuned["singleton_threshold"])
        if tuned.get("default_scheme") == "litbank":
            model.ranker.default_scheme = "litbank"
        networks: dict[str, Any] = {"ranker": model.ranker.network}
        if "funnel" in fields["components"]:
            scorer = PronounScorer(
                validated(FunnelSettings, settings["funnel"], "funnel"), model.ranker.reader
            )
            scorer.calibration = Calibration.from_stored(tuned["calibration"])
            scorer.rescoring_weight = float(tuned["rescoring_weight"])
            scorer.pronouns = frozenset(tuned["rescored_pronouns"])
            model.scorer, networks["funnel"] = scorer, scorer.funnel
    except (InputError, UnknownScorer):
        raise
    except (SettingError, KeyError, TypeError, ValueError, AttributeError) as error:
        if replaced and isinstance(error, SettingError):
            raise SettingError(f"the settings do not fit the model {name}: {error}") from error
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise ModelError(f"{folder / MANIFEST}: the manifest is damaged ({cause})") from error
    if not settings["ranker"].get("extra_scorers"):  # Any that the caller added keep their starting weights.
        starting = get_weights(model.ranker.network.extra_scorers)
        weights.setdefault("ranker", {}).update(
            {f"extra_scorers.{n}": array for n, array in starting.items()}
        )
    for component, network in networks.items():
        try:
            set_weights(network, weights.get(component, {}))
        except ModelError as error:
            raise ModelError(f"{folder}: {error}") from error
    if precision == "int8" and ranker.language_model:
        model.ranker.reader.encoder.runner()  # A first use converts it, which should not delay a request.
    return model


def export_model(name: str, target: Path) -> None:
    """Copies a model with its encoder and word vectors, so that it loads with no network."""
    manifest = read_manifest(name)
    read_weights(manifest)
    folder, fields = manifest
    settings = validated(EncoderSettings, fields["settings"]["encoder"], "encoder")
    bundled = folder / ENCODER_FOLDER
    source = bundled if bundled.is_dir() else encoder_folder(settings.name, settings.revision)
    require_replaceable(target)
    with atomic_folder(target) as partial:
        shutil.copyfile(folder / WEIGHTS, partial / WEIGHTS)
        copy_encoder(source, partial)
        vectors = fields["settings"]["ranker"]["static_vectors"]
        for index, path in enumerate(vectors):
            if path != ENCODER_TABLE:
                vectors[index] = f"vectors-{index}.txt"
                shutil.copyfile(path, partial / vectors[index])
        write_manifest(partial, fields)


def copy_model(source: Path, target: Path) -> None:
    require_replaceable(target)
    with atomic_folder(target) as partial:
        shutil.copytree(source, partial, dirs_exist_ok=True)
