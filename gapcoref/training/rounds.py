"""Which experiments a command really trains: its rounds, and the models that stopped work began with."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from gapcoref.data_prep.errors import SettingError, warn
from gapcoref.store.manifest import read_any_manifest
from gapcoref.store.replaced import as_begun
from gapcoref.training.experiments import Experiment, is_ours, load_experiment
from gapcoref.training.folder import StageFolder


def load_as_begun(
    name: str, config: Path | None, overrides: Sequence[str], start_from: str | None, stage: Path | None
) -> Experiment:
    """With the shipped models that the stopped work in the folder `stage` began with, if there is any."""
    experiment = load_experiment(name, config=config, overrides=overrides, start_from=start_from)
    stored = StageFolder(stage).stored_recipe() if stage else {}
    marks = {stored.get("start_from"), *stored.get("data", {}).values()}

    def begun(model: str) -> str:
        return as_begun(model, lambda earlier: read_any_manifest(earlier).weights_mark in marks)

    if (start := begun(experiment.start_from)) != experiment.start_from:
        experiment = load_experiment(name, config=config, overrides=overrides, start_from=start)
    corpora = tuple(replace(corpus, teacher=begun(corpus.teacher)) for corpus in experiment.training.corpora)
    return replace(experiment, training=replace(experiment.training, corpora=corpora))


def second_round(
    first: Experiment, name: str, config: Path | None, overrides: Sequence[str]
) -> Experiment | None:
    """A shipped recipe's second round is made for its first, so it does not follow another model or data."""
    if not first.second_round:
        return None
    is_asked_for = any(text.partition("=")[0].strip() == "second_round" for text in overrides)
    if is_ours(name) and not is_asked_for and _is_changed(first, load_experiment(name)):
        warn(
            f"{name} has another model or other corpora than it ships with, so its second round is left out; "
            f"--set second_round={first.second_round} keeps it"
        )
        return None
    second = load_experiment(first.second_round, config=config, overrides=overrides)
    if first.system != "ranker" or second.system != "ranker":
        raise SettingError("second_round is for the span ranker alone")
    return second


def _is_changed(experiment: Experiment, shipped: Experiment) -> bool:
    parts = [(e.system, e.encoder, e.ranker, e.training.corpora) for e in (experiment, shipped)]
    return experiment.second_round == shipped.second_round and parts[0] != parts[1]
