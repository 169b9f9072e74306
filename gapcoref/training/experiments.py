"""Reads an experiment: experiments.conf, then the user's own file, then `--set`."""

import difflib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import MISSING, asdict, dataclass, fields, is_dataclass, replace
from functools import cache
from pathlib import Path
from typing import Annotated, Any

from pydantic import StrictInt

from e2e_coref.settings import EncoderSettings, RankerSettings, TrainingSettings, between
from e2e_coref.speakers.settings import SpeakerTraining
from e2e_coref.tagging.settings import TaggerTraining
from gap_head.ensemble.settings import EnsembleSettings, SystemName
from gap_head.settings import GapSettings
from gapcoref.data_prep.errors import InputError, SettingError
from gapcoref.store.manifest import absolute, read_any_manifest, with_vector_files
from gapcoref.store.side_heads import KINDS
from gapcoref.store.validation import flattened, unknown_setting, validated
from gapcoref.training import hocon

_NOT_EXPERIMENTS = ("defaults", "from_model", "not_inherited")
_FREE_NAMES = ("ensemble", *KINDS)
"""Groups of settings whose names an experiment may have too."""
Flat = dict[str, Any]
"""Settings by their dotted keys."""


@dataclass(frozen=True)
class Experiment:
    seed: Annotated[StrictInt, between(0, 2**32 - 1)]
    start_from: str
    encoder: EncoderSettings
    ranker: RankerSettings
    training: TrainingSettings
    gap: GapSettings
    system: SystemName
    ensemble: EnsembleSettings
    tagger: TaggerTraining
    speakers: SpeakerTraining
    first_round: str = ""
    second_round: str = ""


def is_ours(name: str) -> bool:
    return name in _read_blocks(None)


def default_settings() -> Flat:
    """What an older run had in effect for each setting that its settings.json lacks."""
    return _read_blocks(None)["defaults"] | dict(_field_defaults(Experiment))


def _field_defaults(kind: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for field in fields(kind):
        if is_dataclass(field.type):
            yield from _field_defaults(field.type, f"{prefix}{field.name}.")
        elif field.default is not MISSING:
            yield prefix + field.name, field.default


def load_experiment(
    name: str,
    *,
    config: Path | None = None,
    overrides: Sequence[str] = (),
    start_from: str | None = None,
    start_settings: Mapping[str, Any] | None = None,
) -> Experiment:
    """`overrides` are `key=value` texts. With a model to start from, the architecture is its own.

    `start_settings` stand in for those of that model's manifest.
    """
    blocks = _read_blocks(config)
    names = [block for block in blocks if block not in _NOT_EXPERIMENTS]
    if name not in names:
        [nearest] = difflib.get_close_matches(name, names, 1, 0)
        raise SettingError(f"there is no experiment {name}; the nearest of {', '.join(names)} is {nearest}")
    known = _read_blocks(None)["defaults"]
    given = dict(_override(text, known) for text in overrides)
    own = {
        key.removeprefix(f"{name}."): value
        for key, value in blocks["not_inherited"].items()
        if key.startswith(f"{name}.")
    }
    values = known | blocks["defaults"] | blocks[name] | own
    if start_from := start_from or (values | given)["start_from"]:
        stored = _stored_settings(str(start_from), start_settings)
        # The experiment's own architecture yields to the model's; only `--set` can change that.
        architecture = {key: value for key, value in stored.items() if _is_architecture(key)}
        values |= blocks["from_model"] | stored | blocks[name] | architecture
        given["start_from"] = start_from
    _unpin_other_encoder(values, given, [*_read_blocks(None).values(), *blocks.values()])
    values |= given
    for key in sorted(values.keys() - known.keys()):
        if any(other.startswith(f"{key}.") for other in known):
            raise SettingError(f"{key} must be a group of settings, not {values[key]!r}")
        raise unknown_setting(key, known)
    return _with_absolute_paths(validated(Experiment, _nested(values)))


def _unpin_other_encoder(values: Flat, given: Flat, blocks: Sequence[Flat]) -> None:
    """A revision belongs to the encoder that it was first given for. Another encoder starts from `main`."""
    name, revision = str((values | given)["encoder.name"]), str(values["encoder.revision"])
    pinning = [block for block in blocks if block.get("encoder.revision") == revision and len(revision) == 40]
    owner = str((values | pinning[0] if pinning else values)["encoder.name"])
    # The hub knows roberta-base with and without its organisation, and a folder has no revision.
    if name.rpartition("/")[2] != owner.rpartition("/")[2] and not absolute(name).is_dir():
        values["encoder.revision"] = "main"


def _with_absolute_paths(experiment: Experiment) -> Experiment:
    """These paths are stored in the model, which must load from any working folder."""
    settings = with_vector_files(vars(experiment), lambda file: str(absolute(file)))
    name = experiment.encoder.name
    if (folder := absolute(name)).is_dir():
        settings["encoder"] = replace(experiment.encoder, name=str(folder))
    elif name.startswith(("~", ".", "/")) or folder.is_symlink():
        raise SettingError(f"encoder.name: there is no folder {name}")
    return Experiment(**settings)


def _is_architecture(key: str) -> bool:
    of_a_member = key.startswith("ensemble.") and key.count(".") == 2  # A member's training lies deeper.
    return of_a_member or key.startswith(("encoder.", "ranker."))


def _stored_settings(model: str, settings: Mapping[str, Any] | None) -> Flat:
    manifest = read_any_manifest(model)
    stored: Flat = {}
    for name, own in (settings or manifest.settings).items():
        key = "gap.funnel" if name == "funnel" else name
        stored.update(flattened({key: own if manifest.is_rule else asdict(own)}))
    if not stored.get("encoder.adapter_rank"):  # Adapters may be added to a model that has none.
        stored = {key: value for key, value in stored.items() if not key.startswith("encoder.adapter")}
    return stored if manifest.system == "ranker" else stored | {"system": manifest.system}


def _read_blocks(config: Path | None) -> dict[str, Flat]:
    if config is None:
        return _blocks_with("")
    text = hocon.with_includes(config)
    try:
        return _blocks_with(text)
    except ValueError as error:
        raise InputError(str(error), config) from error


@cache
def _blocks_with(text: str) -> dict[str, Flat]:
    # A wheel carries the file inside the package; a checkout has it at the top.
    package = Path(__file__).parents[1]
    path = package / "experiments.conf"
    ours = (path if path.exists() else package.parent / "experiments.conf").read_text(encoding="utf-8")
    blocks = hocon.plain_data(f"{ours}\n{text}\n")  # One text, so that the user's can refer to ${base}.
    for name, body in blocks.items():
        if name in _NOT_EXPERIMENTS and not isinstance(body, dict):
            raise ValueError(f"{name} must be a group of settings, not {body!r}")
        if name in Experiment.__annotations__ and name not in _FREE_NAMES:
            raise ValueError(f"{name} is a setting; put it inside an experiment: mine {{ {name} ... }}")
    return {name: dict(flattened(body)) for name, body in blocks.items() if isinstance(body, dict)}


def _override(text: str, defaults: Mapping[str, Any]) -> tuple[str, Any]:
    key, equals, value = (part.strip() for part in text.partition("="))
    if not equals:
        raise SettingError(f"--set takes key=value, not {text!r}")
    if key not in defaults:
        raise unknown_setting(key, defaults)
    if isinstance(defaults[key], str):
        return key, value.strip('"')  # Paths and dataset names hold characters that HOCON would misread.
    try:
        return key, hocon.plain_data(f"value = {value}")["value"]
    except ValueError as error:
        raise SettingError(
            f"cannot read {value!r} as the value of {key}; quote any text in a list"
        ) from error


def _nested(values: Mapping[str, Any]) -> dict[str, Any]:
    tree: dict[str, Any] = {}
    for key, value in values.items():
        *groups, leaf = key.split(".")
        branch = tree
        for group in groups:
            branch = branch.setdefault(group, {})
        branch[leaf] = value
    return tree
