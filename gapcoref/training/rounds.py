"""Which experiments a command really trains: its rounds, and the models that stopped work began with."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from gapcoref.data_prep.errors import SettingError, warn
from gapcoref.store.manifest import read_any_manifest
from gapcoref.store.replaced import as_begun
from gapcoref.training.experiments import Experiment, is_ours, load_experiment
from gapcoref.training.folder import StageFolder

_ROUNDS = ("first_round", "second_round")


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


def rounds_of(
    experiment: Experiment, name: str, config: Path | None, overrides: Sequence[str], stage: Path | None
) -> tuple[Experiment, Experiment | None]:
    """What `run` trains first and second. `stage` is the folder of any stopped first round."""
    asked_for = {text.partition("=")[0].strip() for text in overrides}
    named = {key: own for key in _ROUNDS if (own := getattr(experiment, key))}
    if is_ours(name) and (unasked := sorted(named.keys() - asked_for)):
        # A shipped recipe's rounds are made for each other, so they do not follow another model or data.
        if _is_changed(experiment, load_experiment(name)):
            cause = "has another model or other corpora than it ships with"
        elif experiment.first_round and stage and _began_as(experiment, stage):
            cause = "was begun with an earlier recipe"
        else:
            cause = ""
        if cause:
            flags = " ".join(f"--set {key}={named.pop(key)}" for key in unasked)
            warn(f"{name} {cause}, so its further training is left out; {flags} keeps it")
    rounds = {key: load_experiment(own, config=config, overrides=overrides) for key, own in named.items()}
    if rounds and any(own.system != "ranker" for own in (experiment, *rounds.values())):
        raise SettingError(f"{next(iter(rounds))} is for the span ranker alone")
    first = rounds.get("first_round", experiment)
    return replace(first, tagger=experiment.tagger, speakers=experiment.speakers), rounds.get("second_round")


def _began_as(experiment: Experiment, stage: Path) -> bool:
    """Whether the stopped work is this experiment's own, as before it had a first round."""
    stored = StageFolder(stage).stored_recipe().get("training", {}).get("corpora", ())
    return [corpus["train"] for corpus in stored] == [corpus.train for corpus in experiment.training.corpora]


def _is_changed(experiment: Experiment, shipped: Experiment) -> bool:
    def parts(own: Experiment) -> tuple[object, ...]:
        corpora = [replace(corpus, teacher="") for corpus in own.training.corpora]  # `as_begun` renames them.
        return own.system, own.encoder, own.ranker, corpora

    has_its_rounds = all(getattr(experiment, key) == getattr(shipped, key) for key in _ROUNDS)
    return has_its_rounds and parts(experiment) != parts(shipped)
