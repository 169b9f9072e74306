"""Which experiments a command really trains: its rounds, and the sizes that stopped work began with."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from gapcoref.data_prep.errors import SettingError, warn
from gapcoref.training.experiments import Experiment, is_ours, load_experiment
from gapcoref.training.folder import StageFolder

_ROUNDS = ("first_round", "second_round")


def load_as_begun(
    name: str, config: Path | None, overrides: Sequence[str], start_from: str | None, stage: Path | None
) -> Experiment:
    """Work in the folder `stage` keeps the architecture of its model, though an upgrade has replaced that."""
    load = partial(load_experiment, name, config=config, overrides=overrides, start_from=start_from)
    experiment = load()
    if stage and StageFolder(stage).began_from_earlier(experiment.start_from):
        return load(start_settings=StageFolder(stage).model_settings())
    return experiment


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
        return own.system, own.encoder, own.ranker, own.training.corpora

    has_its_rounds = all(getattr(experiment, key) == getattr(shipped, key) for key in _ROUNDS)
    return has_its_rounds and parts(experiment) != parts(shipped)
