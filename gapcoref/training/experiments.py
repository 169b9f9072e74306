"""Reads an experiment: experiments.conf, then the user's own file, then `--set`."""

import difflib
import json
import re
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Annotated, Any

from e2e_coref.settings import ENCODER_TABLE, Between, EncoderSettings, RankerSettings, TrainingSettings
from gap_head.ensemble.settings import EnsembleSettings, SystemName
from gap_head.settings import GapSettings
from gapcoref.data_prep.errors import InputError, SettingError
from gapcoref.data_prep.text_files import read_text
from gapcoref.store.checked_settings import build_settings, flattened, unknown_setting
from gapcoref.store.manifest import read_gap_manifest, read_manifest, system_of

_NOT_EXPERIMENTS = ("defaults", "from_model")


@dataclass(frozen=True)
class Experiment:
    seed: Annotated[int, Between(0, 2**32 - 1)]
    start_from: str
    encoder: EncoderSettings
    ranker: RankerSettings
    training: TrainingSettings
    gap: GapSettings
    system: SystemName
    ensemble: EnsembleSettings


def default_settings() -> dict[str, Any]:
    return _read_blocks(None)["defaults"]


def load_experiment(
    name: str, *, config: Path | None = None, overrides: Sequence[str] = (), start_from: str | None = None
) -> Experiment:
    """`overrides` are `key=value` texts. With a model to start from, the architecture is its own."""
    blocks = _read_blocks(config)
    names = [
        block for block, body in blocks.items() if block not in _NOT_EXPERIMENTS and isinstance(body, dict)
    ]
    if name not in names:
        [nearest] = difflib.get_close_matches(name, names, 1, 0)
        raise SettingError(f"there is no experiment {name}; the nearest of {', '.join(names)} is {nearest}")
    defaults = dict(flattened(blocks["defaults"]))
    own, given = dict(flattened(blocks[name])), dict(_override(text, defaults) for text in overrides)
    known = dict(flattened(_read_blocks(None)["defaults"]))
    values = defaults | own | given
    if start_from := start_from or values["start_from"]:
        from_model = dict(flattened(blocks["from_model"])) | dict(flattened(_model_settings(str(start_from))))
        values = defaults | from_model | own | given | {"start_from": start_from}
        # The experiment's own architecture yields to the model's; only `--set` can change that.
        values |= {key: from_model[key] for key in from_model.keys() - given.keys() if _is_architecture(key)}
    for key in sorted(values.keys() - known.keys()):
        raise unknown_setting(key, known)
    return _with_absolute_paths(build_settings(Experiment, _nested(values)))


def _with_absolute_paths(experiment: Experiment) -> Experiment:
    """These paths are stored in the model, which must load from any working folder."""
    encoder, ranker, ensemble = experiment.encoder, experiment.ranker, experiment.ensemble
    if (folder := Path(encoder.name).expanduser()).is_dir():
        encoder = replace(encoder, name=str(folder.resolve()))
    ranker = replace(ranker, static_vectors=tuple(map(_absolute, ranker.static_vectors)))
    inputs = replace(ensemble.inputs, static_vectors=_absolute(ensemble.inputs.static_vectors))
    return replace(experiment, encoder=encoder, ranker=ranker, ensemble=replace(ensemble, inputs=inputs))


def _absolute(vectors: str) -> str:
    return vectors if vectors == ENCODER_TABLE else str(Path(vectors).expanduser().resolve())


def _is_architecture(key: str) -> bool:
    of_a_member = key.startswith("ensemble.") and key.count(".") == 2  # A member's training lies deeper.
    return of_a_member or key.startswith(("encoder.", "ranker."))


def _model_settings(model: str) -> dict[str, Any]:
    if (system := system_of(model)) != "ranker":
        return {"system": system, **read_gap_manifest(model).fields["settings"]}
    settings = read_manifest(model).fields["settings"]
    funnel = {"gap": {"funnel": settings["funnel"]}} if settings["funnel"] else {}
    return {"encoder": settings["encoder"], "ranker": settings["ranker"], **funnel}


@cache
def _built_in_text() -> str:
    """A wheel carries the file inside the package; a checkout has it at the top."""
    package = Path(__file__).parents[1]
    path = package / "experiments.conf"
    return (path if path.exists() else package.parent / "experiments.conf").read_text(encoding="utf-8")


@cache
def _parse(text: str) -> dict[str, Any]:
    with warnings.catch_warnings(action="ignore"):  # pyhocon calls pyparsing by its older names.
        from pyhocon import ConfigFactory

        return json.loads(json.dumps(ConfigFactory.parse_string(text).as_plain_ordered_dict(), default=str))


def _read_blocks(config: Path | None) -> dict[str, Any]:
    if config is None:
        return _parse(_built_in_text())
    text = read_text(config).replace("\r\n", "\n")
    try:
        # One text, so that the user's file can refer to ours as ${base}.
        blocks = _parse(f"{_built_in_text()}\n{text}\n")
    except Exception as error:  # pyhocon raises its own errors, pyparsing's and built-in ones.
        line = getattr(error, "lineno", 0) - _built_in_text().count("\n") - 1
        cause = re.sub(r"\s*\((at char|line)[^)]*\)", "", str(error))
        raise InputError(f"not valid HOCON: {cause[:200]}", config, line if line > 0 else None) from error
    ours = _parse(_built_in_text())
    for name in sorted((blocks.keys() - ours.keys()) & ours["defaults"].keys()):
        raise InputError(f"{name} is a setting; put it inside an experiment: mine {{ {name} ... }}", config)
    return blocks


def _override(text: str, defaults: Mapping[str, Any]) -> tuple[str, Any]:
    key, equals, value = (part.strip() for part in text.partition("="))
    if not equals:
        raise SettingError(f"--set takes key=value, not {text!r}")
    if key not in defaults:
        raise unknown_setting(key, defaults)
    if isinstance(defaults[key], str):
        return key, value.strip('"')  # Paths and dataset names hold characters that HOCON would misread.
    try:
        return key, _parse(f"value = {value}")["value"]
    except Exception as error:  # As above.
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
