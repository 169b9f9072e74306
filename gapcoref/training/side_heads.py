"""The stages that train side heads. They do not depend on the ranker, so a new ranker reuses them."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from e2e_coref.backend import keras
from e2e_coref.encoder.encoder import Encoder
from e2e_coref.training.trainer import Task, Trainer
from gapcoref.data_prep.utilities.errors import warn
from gapcoref.store.manifest import read_manifest, require_replaceable
from gapcoref.store.models import load_model, save_model
from gapcoref.store.side_heads import copy_side_heads, shallow_encoder, why_unfit
from gapcoref.training.experiments import Experiment
from gapcoref.training.folder import StageFolder
from gapcoref.training.speakers import speaker_data
from gapcoref.training.tagger import parser_data, tagger_data


class Stage(NamedTuple):
    name: str
    """Of the head. The experiment's group of that name has `network.layers` and a `schedule`."""
    data: dict[str, Any]
    """What identifies its data in a run's settings."""
    task: Callable[[Encoder], Task]
    """The task's network is the head."""


_READERS: dict[str, Callable[[Any, int], tuple[dict[str, Any], Callable[[Encoder], Task]]]] = {
    "tagger": tagger_data,
    "parser": parser_data,
    "speakers": speaker_data,
}
"""For each head: from its group of settings and a seed, to a Stage's `data` and `task`."""


def wanted_stages(experiment: Experiment) -> list[Stage]:
    """Reads and checks their data, so that a fault shows before any long work."""
    stages = []
    for name, read in _READERS.items():
        settings, encoder = getattr(experiment, name), experiment.encoder
        if not settings.schedule.epochs:
            continue
        if reason := why_unfit(settings.network.layers, encoder, experiment.ranker, encoder):
            warn(f"no {name} is trained, as {reason}")
        else:
            stages.append(Stage(name, *read(settings, experiment.seed)))
    return stages


def train_side_head(
    stage: Stage, experiment: Experiment, model: Path, out: Path, *, restart: bool = False
) -> StageFolder:
    """Trains a head in `out`, unless that holds the finished one, and adds it to the model in `model`."""
    settings, folder, manifest = getattr(experiment, stage.name), StageFolder(out), read_manifest(model)
    own = manifest.settings["encoder"]
    recipe = {
        "seed": experiment.seed,
        "encoder": {key: getattr(own, key) for key in ("name", "revision", "window", "overlap")},
        stage.name: asdict(settings),
        "data": stage.data,
    }
    require_replaceable(folder.model)
    with folder.claimed(recipe, restart=restart):
        if not folder.is_done():
            encoder = shallow_encoder(manifest, settings.network.layers)
            keras.utils.set_random_seed(experiment.seed)
            task = stage.task(encoder)
            trainer = Trainer(task, settings.schedule, folder=out, stage=stage.name, seed=experiment.seed)
            history = trainer.train().history
            holder = load_model(model)
            holder.side_heads[stage.name] = task.network
            save_model(holder, folder.model)
            folder.finish(history)
        copy_side_heads(folder.model, model, [stage.name])
    return folder
