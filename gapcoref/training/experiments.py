"""Reads an experiment: experiments.conf, then the user's own file, then `--set`."""

import difflib
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import MISSING, asdict, dataclass, fields, is_dataclass, replace
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Annotated, Any

from pydantic import StrictInt

from e2e_coref.settings import EncoderSettings, RankerSettings, Share, TrainingSettings, between
from e2e_coref.speakers.settings import SpeakerTraining
from e2e_coref.tagging.settings import ParserTraining, TaggerTraining
from gap_head.ensemble.settings import EnsembleSettings, SystemName
from gap_head.settings import GapSettings
from gapcoref.data_prep.utilities.errors import InputError, SettingError
from gapcoref.store.manifest import absolute, read_any_manifest, with_vector_files
from gapcoref.store.side_heads import KINDS
from gapcoref.store.validation import flattened, unknown_setting, validated
from gapcoref.training import hocon
from gapcoref.training.replay import corpora_of

_NOT_EXPERIMENTS = ("defaults", "from_model")
_FREE_NAMES = ("ensemble", "rewriting", *KINDS)
"""Groups of settings whose names an experiment may have too."""
_ALONE = ("pretrain", "finetune")
"""The stages that the commands `train` and `finetune` make."""
_GONE = ("first_round", "second_round", "not_inherited")
Flat = dict[str, Any]
"""Settings by their dotted keys."""


@dataclass(frozen=True)
class RewritingSettings:
    dev: str
    precision: Share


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
    parser: ParserTraining
    speakers: SpeakerTraining
    rewriting: RewritingSettings
    stages: tuple[str, ...]

    def __post_init__(self) -> None:
        for name in self.stages:
            if not re.fullmatch(r"[a-z0-9_]+", name) or name in ("model", *KINDS):
                raise SettingError(
                    f"stages: {name!r} cannot name a stage's folder; try one like more_training"
                )
        if not self.stages or len(set(self.stages)) < len(self.stages):
            raise SettingError(f"stages must name one or more stages, once each, not {list(self.stages)}")

    @property
    def models_read(self) -> list[str]:
        """The model to start from and the teachers, if there are any."""
        novels, teachers = self.speakers.novels, (corpus.teacher for corpus in self.training.corpora)
        return list(filter(None, (self.start_from, novels.train and novels.teacher, *teachers)))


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
    start_corpora: Sequence[Any] | None = None,
    stages: Sequence[str] = _ALONE[:1],
    begun: Mapping[str, Flat] | None = None,
) -> Experiment:
    """The settings in the last of `stages`, after the changes that each of them makes.

    `overrides` are `key=value` texts. With a model to start from, the architecture is its own, and so are
    the default corpora; `start_settings` and `start_corpora` stand in for them. `begun` holds, by stage, the
    settings under which an earlier release began it. They take the place of ours, but not of the user's.
    """
    blocks, ours = _read_blocks(config), _read_blocks(None)
    names = [block for block in blocks if block not in _NOT_EXPERIMENTS]
    if name not in names:
        [nearest] = difflib.get_close_matches(name, names, 1, 0)
        raise SettingError(f"there is no experiment {name}; the nearest of {', '.join(names)} is {nearest}")
    known, block, begun = ours["defaults"], blocks[name], begun or {}
    asked = dict(_override(text, known) for text in overrides)
    # What the user wrote wins over a stage that came with ${base}, as `--set` does.
    inherited = _inherited(block)
    own = {key: value for key, value in block.items() if key not in inherited}
    given = _in_stages(asked, stages)
    values = known | blocks["defaults"]
    lists = [each["stages"] for each in (values, block, asked) if isinstance(each.get("stages"), list)]
    _check_stages(values | own | asked, [*_ALONE, *map(str, chain(*lists))], known)

    start_from = start_from or (values | block | given)["start_from"]
    stored = _stored_settings(str(start_from), start_settings) if start_from else {}
    for stage in stages:
        values |= _changes(values | inherited, stage) | _architecture(begun.get(stage, {}))
        if start_from and stage == stages[0]:
            if start_corpora is None:
                start_corpora = [*map(asdict, corpora_of(read_any_manifest(str(start_from))))]
            if blocks["defaults"]["training.corpora"] == known["training.corpora"]:
                values["training.corpora"] = list(start_corpora)
            values |= blocks["from_model"] | stored
    values |= {key: value for key, value in _in_stages(inherited, stages).items() if key in inherited}
    values |= begun.get(stages[-1], {}) | _in_stages(own, stages)
    # The experiment's own architecture yields to the model's; only `--set` can change that.
    values |= _architecture(stored)
    _unpin_other_encoder(values, given, [*ours.values(), *blocks.values()])
    values = _in_stages(values, ()) | given | {"start_from": start_from}
    _check_names(values, known)
    corpora, more = values["training.corpora"], values.pop("training.more_corpora")
    if not isinstance(more, list):
        raise SettingError(f"training.more_corpora must be a list in [brackets], not {more!r}")
    values["training.corpora"] = corpora + more if isinstance(corpora, list) else corpora
    experiment = _with_absolute_paths(validated(Experiment, _nested(values)))
    # A model's own corpora may already hold one that a stage adds.
    first, added = experiment.training.corpora[: len(corpora)], experiment.training.corpora[len(corpora) :]
    once = (*first, *(corpus for corpus in added if corpus not in first))
    return replace(experiment, training=replace(experiment.training, corpora=once))


def _inherited(block: Flat) -> Flat:
    """What the block has unchanged from the experiments of ours that it builds on."""
    parents = [own for own in _read_blocks(None).values() if own.keys() <= block.keys()]
    return {key: value for parent in parents for key, value in parent.items() if block[key] == value}


def _changes(values: Flat, stage: str) -> Flat:
    prefix = f"stage.{stage}."
    return {key.removeprefix(prefix): value for key, value in values.items() if key.startswith(prefix)}


def _in_stages(values: Flat, stages: Sequence[str]) -> Flat:
    """The settings for all stages, and over them the changes that these stages make."""
    merged = {key: value for key, value in values.items() if not key.startswith("stage.")}
    for stage in stages:
        merged |= _changes(values, stage)
    return merged


def _check_stages(values: Flat, names: Sequence[str], known: Flat) -> None:
    """A fault in a later stage's changes must not wait for that stage."""
    for key, value in values.items():
        if key.startswith("stage."):
            _, stage, *rest = key.split(".")
            if stage not in names:
                raise SettingError(f"{key}: there is no stage {stage}; add it to the list `stages`")
            if not rest or rest[0] in ("stage", "stages", "start_from", "system"):
                raise SettingError(f"{key} is not a setting that a stage can change")
            _check_names({".".join(rest): value}, known)


def _check_names(values: Flat, known: Flat) -> None:
    for key in sorted(values.keys() - known.keys()):
        _refuse_old_key(key)
        if any(other.startswith(f"{key}.") for other in known):
            raise SettingError(f"{key} must be a group of settings, not {values[key]!r}")
        raise unknown_setting(key, known)


def _refuse_old_key(key: str) -> None:
    if key in _GONE:
        raise SettingError(
            f"{key} is gone. List the experiment's stages, as in stages = [pretrain, finetune, adapters, "
            "adapters_finetune], and put what a stage changes under stage.NAME; see CHANGELOG.md"
        )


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


def _architecture(values: Flat) -> Flat:
    def is_architecture(key: str) -> bool:
        of_a_member = key.startswith("ensemble.") and key.count(".") == 2  # A member's training lies deeper.
        return of_a_member or key.startswith(("encoder.", "ranker."))

    return {key: value for key, value in values.items() if is_architecture(key)}


def architecture_of(model: Path) -> Flat:
    """Equal for two models if the one can take the other's place."""
    stored = _stored_settings(str(model), None)
    parts = ("gap.funnel.", "system", "ensemble.members")
    return _architecture(stored) | {key: value for key, value in stored.items() if key.startswith(parts)}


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
def _our_data() -> dict[str, Any]:
    # A wheel carries the file inside the package; a checkout has it at the top.
    package = Path(__file__).parents[1]
    path = package / "experiments.conf"
    ours = (path if path.exists() else package.parent / "experiments.conf").read_text(encoding="utf-8")
    return hocon.plain_data(ours)


@cache
def _blocks_with(text: str) -> dict[str, Flat]:
    blocks = hocon.plain_data(text, _our_data()) if text.strip() else _our_data()
    for name, body in blocks.items():
        _refuse_old_key(name)
        if name in _NOT_EXPERIMENTS and not isinstance(body, dict):
            raise ValueError(f"{name} must be a group of settings, not {body!r}")
        if name in (*Experiment.__annotations__, "stage") and name not in _FREE_NAMES:
            raise ValueError(f"{name} is a setting; put it inside an experiment: mine {{ {name} ... }}")
    return {name: dict(flattened(body)) for name, body in blocks.items() if isinstance(body, dict)}


def _override(text: str, defaults: Mapping[str, Any]) -> tuple[str, Any]:
    key, equals, value = (part.strip() for part in text.partition("="))
    if not equals:
        raise SettingError(f"--set takes key=value, not {text!r}")
    setting = re.sub(r"^stage\.[^.]*\.", "", key)
    _refuse_old_key(setting)
    if setting not in defaults:
        raise unknown_setting(setting, defaults)
    if isinstance(defaults[setting], str):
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
