"""The settings of each stage that a command trains. Stopped work keeps those that it was begun with."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from gapcoref.data_prep.utilities.errors import SettingError, warn
from gapcoref.training.experiments import Experiment, load_experiment
from gapcoref.training.folder import StageFolder

_MOVED = {"second-round/pretrain": "adapters", "second-round/finetune": "adapters_finetune"}
"""Where release 0.2.0 kept these stages."""
_EARLIER_ORDER = ("pretrain", "finetune", *_MOVED.values())
EARLIER_STAGES = ("finetune", *_MOVED)
"""Folders that a run takes up even if its recipe does not name them, and so a restart must clear."""


class Plan(NamedTuple):
    """What the user asked for."""

    name: str
    config: Path | None = None
    overrides: Sequence[str] = ()
    start_from: str | None = None

    def alone(self, stages: Sequence[str], stopped: Path | None) -> Experiment:
        """For `train` or `finetune`, which make the last of these stages. `stopped` may hold its work."""
        return self._load(stages, {stages[-1]: stopped} if stopped else {}, stopped)

    def stages(self, stopped: Path | None) -> dict[str, Experiment]:
        """For `run`, by name and in order. `stopped` is the folder of a run to go on with."""
        first = self._load(["pretrain"], {}, None)
        names = list(first.stages)
        if first.system != "ranker":
            if names != ["pretrain", "finetune"]:
                raise SettingError("stages is for the span ranker alone")
            return {"finetune": self._load(names, {}, None)}
        if is_finetuning(names[0]) and not first.start_from:
            raise SettingError(
                f"the stage {names[0]} needs a model: put pretrain before it, or set start_from"
            )
        if stopped:
            _move_second_round(stopped)
            names = _as_begun(names, stopped)
        folders = {name: stopped / name for name in names} if stopped else {}
        return {
            name: self._load(names[:count], folders, folders.get(names[0]))
            for count, name in enumerate(names, 1)
        }

    def _load(self, stages: Sequence[str], folders: dict[str, Path], first: Path | None) -> Experiment:
        """Work in the folder `first` keeps the architecture and corpora that its model had then."""
        load = partial(
            load_experiment,
            self.name,
            config=self.config,
            overrides=self.overrides,
            start_from=self.start_from,
            stages=stages,
        )
        today = load()
        if today.system != "ranker":
            return today
        if first and today.start_from:
            stage = StageFolder(first)
            settings = stage.model_settings() if stage.began_from_earlier(today.start_from) else None
            corpora = stage.stored_recipe().get("training", {}).get("corpora")
            load = partial(load, start_settings=settings, start_corpora=corpora)
            today = load()
        begun = {name: StageFolder(folder).settings_of_earlier_release() for name, folder in folders.items()}
        if stages[-1] == next(reversed(folders), None):  # The last stage's settings make the speaker head.
            speakers = StageFolder(folders[stages[-1]].with_name("speakers"))
            begun[stages[-1]] |= speakers.settings_of_earlier_release()
        experiment = load(begun=begun)
        if begun.get(stages[-1]) and experiment != today:
            warn(
                f"{folders[stages[-1]]} was begun by an earlier release, and keeps the settings that it had; "
                "--restart would follow today's recipe"
            )
        return experiment


def is_finetuning(stage: str) -> bool:
    return stage.endswith("finetune")


def _as_begun(names: list[str], out: Path) -> list[str]:
    """Each stage of an earlier release began from the one before, so none may come or go between them."""
    begun = [name for name in _EARLIER_ORDER if StageFolder(out / name).settings_of_earlier_release()]
    if "finetune" in begun and "finetune" not in names:
        names = [names[0], "finetune", *names[1:]]
    last = max((names.index(name) for name in begun if name in names), default=0)
    return [name for at, name in enumerate(names) if at >= last or name in _EARLIER_ORDER]


def _move_second_round(out: Path) -> None:
    for old, new in _MOVED.items():
        if (out / old).is_dir() and not (out / new).exists():
            StageFolder(out / old).move_to(out / new)
