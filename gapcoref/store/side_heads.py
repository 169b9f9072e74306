"""A model's side heads, each in a weights file of its own, so that one can move to another model."""

import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from e2e_coref.encoder.encoder import Encoder, lower_layers
from e2e_coref.settings import EncoderSettings, RankerSettings
from e2e_coref.side_heads import SideHead, why_unreadable
from e2e_coref.speakers.head import SpeakerHead
from e2e_coref.tagging.parser import Parser
from e2e_coref.tagging.tagger import Tagger
from e2e_coref.weights import frozen_weights
from gapcoref.data_prep.utilities.atomic import atomic_folder
from gapcoref.data_prep.utilities.errors import ModelError, warn
from gapcoref.store.manifest import (
    FORMAT_VERSION,
    Manifest,
    blaming_manifest,
    read_manifest,
    require_replaceable,
    side_head_file,
    write_manifest,
)
from gapcoref.store.validation import validated
from gapcoref.store.weight_files import fill_networks, read_weights, write_weights

KINDS: dict[str, type[SideHead]] = {kind.name: kind for kind in (Tagger, Parser, SpeakerHead)}


def write_side_heads(folder: Path, heads: Iterable[SideHead]) -> dict[str, Any]:
    """Gives the manifest's `side_heads` for them."""
    return {
        head.name: {
            "settings": head.settings,
            "weights_sha256": write_weights(folder / side_head_file(head.name), {head.name: head}),
        }
        for head in heads
    }


def read_side_heads(manifest: Manifest, encoder: Encoder, ranker: RankerSettings) -> dict[str, SideHead]:
    """Frozen, by name. One that these settings would feed other vectors than it learned from is dropped."""
    heads = {}
    for name, settings in stored_settings(manifest).items():
        if reason := why_unfit(settings.layers, encoder.settings, ranker, manifest.settings["encoder"]):
            warn(f"the model's {name} is left out, as {reason}")
            continue
        heads[name] = frozen_head(manifest, name, encoder)
    return heads


def frozen_head(manifest: Manifest, name: str, encoder: Encoder) -> SideHead:
    """One of a model's heads, ready to read this encoder's vectors."""
    with frozen_weights():
        head = KINDS[name](stored_settings(manifest)[name], encoder.settings, encoder.architecture.width)
    fill_networks({name: head}, _read(manifest, name), manifest.folder)
    return head


def shallow_encoder(manifest: Manifest, layers: tuple[int, ...]) -> Encoder:
    """The model's encoder up to these layers, with the cache that serves the layers under adapters too."""
    settings = manifest.settings["encoder"]
    return lower_layers(settings, layers, max(layers), **manifest.bundled(settings), precision="int8")


def why_unfit(
    layers: tuple[int, ...], encoder: EncoderSettings, ranker: RankerSettings, learned_on: EncoderSettings
) -> str:
    """Why a model with these settings cannot have a head that reads `layers`; "" if it can."""
    if not ranker.language_model:
        return "it reads the encoder, and ranker.language_model is off"
    if not is_same_encoder(encoder, learned_on):
        return f"it learned from {learned_on.name} at revision {learned_on.revision}"
    return why_unreadable(layers, encoder)


def is_same_encoder(one: EncoderSettings, other: EncoderSettings) -> bool:
    # The hub knows roberta-base with and without its organisation, and a folder may hold it too.
    return one.revision == other.revision and (
        len(one.revision) == 40 or Path(one.name).name == Path(other.name).name
    )


def copy_side_head_files(manifest: Manifest, folder: Path, names: Iterable[str]) -> None:
    for name in names:
        _read(manifest, name)
        shutil.copyfile(manifest.folder / side_head_file(name), folder / side_head_file(name))


def copy_side_heads(source: str | Path, target: Path, names: Iterable[str] | None = None) -> None:
    """Gives the model in `target` these heads of the model `source`, or all of them. The rest is kept."""
    giver, taker = read_manifest(source), read_manifest(target)
    settings = stored_settings(giver)
    names = list(settings if names is None else names)
    for name in names:
        own = taker.settings["encoder"], taker.settings["ranker"], giver.settings["encoder"]
        if reason := why_unfit(settings[name].layers, *own):
            raise ModelError(f"{taker.folder}: the {name} of {source} does not fit, as {reason}")
    entries = taker.side_heads | {name: giver.side_heads[name] for name in names}
    require_replaceable(taker.folder)
    with atomic_folder(taker.folder) as partial:
        shutil.copytree(taker.folder, partial, dirs_exist_ok=True)
        copy_side_head_files(giver, partial, names)
        write_manifest(partial, taker.fields | {"format_version": FORMAT_VERSION, "side_heads": entries})


def stored_settings(manifest: Manifest) -> dict[str, Any]:
    for name in manifest.side_heads.keys() - KINDS.keys():
        raise ModelError(f"{manifest.folder}: this gapcoref has no side head {name!r}. Upgrade gapcoref.")
    with blaming_manifest(manifest.folder):
        return {
            name: validated(KINDS[name].settings_type, entry["settings"], name)
            for name, entry in manifest.side_heads.items()
        }


def _read(manifest: Manifest, name: str) -> Any:
    return read_weights(manifest.folder / side_head_file(name), manifest.side_heads[name]["weights_sha256"])
