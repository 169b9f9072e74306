"""Trains the ensemble, its networks and the baselines. Rows are read once, and only when one needs them."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from e2e_coref.backend import device_name, keras
from gap_head.calibration import with_none
from gap_head.ensemble.baselines import Baseline
from gap_head.ensemble.member import Member
from gap_head.ensemble.model import Ensemble, fit_weights
from gap_head.ensemble.parsing import ParsedExample, parse, parser_name
from gap_head.ensemble.reading import Reader, Reading
from gap_head.ensemble.settings import NETWORKS, RULES
from gap_head.questions import labels_of
from gapcoref.data_prep.corpora.datasets import public_name
from gapcoref.data_prep.utilities.errors import SettingError, warn
from gapcoref.data_prep.utilities.progress import log
from gapcoref.eval.evaluation import HistoryPoint
from gapcoref.store.fingerprints import summary, text_marks, warn_if_trained_on
from gapcoref.store.manifest import FUNNEL_FOLDER, Manifest, find_model, read_any_manifest, read_manifest
from gapcoref.store.models import load_model, restored, save_model
from gapcoref.store.resumable import OtherRun
from gapcoref.store.validation import flattened
from gapcoref.training.experiments import Experiment
from gapcoref.training.folder import StageFolder
from gapcoref.training.gap_rows import load_gap_splits
from gapcoref.training.judging import Judge, dev_rows


def finetune(
    experiment: Experiment, out: Path, *, restart: bool, baselines: Sequence[str] = ()
) -> StageFolder:
    """Trains a system that answers only GAP rows. An ensemble's parts each get a folder inside `out`."""
    training, system, stage = _Training(experiment), experiment.system, StageFolder(out)
    names = (*training.networks, *baselines) if system == "ensemble" else ()
    parts = [StageFolder(out / name) for name in names]
    for folder in (stage, *parts):
        folder.require_writable(experiment.models_read)
    # The average costs nothing, so it is always made again, and its own settings may change.
    recipe = {"seed": experiment.seed, "system": system} if parts else training.recipe(system)
    with stage.claimed(recipe, restart=restart):
        for part in parts if restart else ():
            part.discard()
        if parts or not stage.is_done():
            rows = dev_rows(experiment.gap.dev, training.examples["dev"], "given", system)
            judge = Judge(experiment, stage, rows)
            history = training.fit_all(parts, stage) if parts else training.fit(system, stage)
            judge.conclude(history)
            stage.finish(history)
    return stage


class _Training:
    def __init__(self, experiment: Experiment):
        """Refuses whatever would stop a later stage."""
        self.experiment, start = experiment, experiment.start_from
        self.examples = load_gap_splits(experiment.gap)
        self._parser = parser_name()
        self.start = read_any_manifest(start) if start else None
        """A span ranker gives only its encoder and its funnel."""
        self.networks: list[str] = [name for name in experiment.ensemble.members if name != "funnel"]
        if not self.examples["dev"]:
            for key in self._settings_that_need_dev():
                raise SettingError(f"{key} needs dev rows; name them in gap.dev, or pass --dev")

    def _settings_that_need_dev(self) -> list[str]:
        system, settings = self.experiment.system, self.experiment.ensemble
        names = set(settings.members if system == "ensemble" else [system]).intersection(NETWORKS)
        values = flattened({name: asdict(getattr(settings, name)) for name in sorted(names)}, "ensemble.")
        needy = [f"{key}=nt_asgd" for key, value in values if value == "nt_asgd"]
        return needy + ["ensemble.weights=[]"] * (system == "ensemble" and not settings.weights)

    @cached_property
    def passages(self) -> dict[str, list[ParsedExample]]:
        return {split: parse(examples, cached=True) for split, examples in self.examples.items()}

    @cached_property
    def reader(self) -> Reader:
        experiment = self.experiment
        bundled = self.start.bundled(experiment.encoder) if self.start else {}
        return Reader(experiment.ensemble.inputs, experiment.encoder, **bundled, cache=True)

    @cached_property
    def readings(self) -> dict[str, list[Reading]]:
        for split, examples in self.examples.items():
            self.reader.fill_cache(examples, public_name(getattr(self.experiment.gap, split)))
        return {split: self.reader.read(passages) for split, passages in self.passages.items()}

    def start_of(self, network: str) -> Manifest | None:
        return self.start if self.start and network in self.start.fields["components"] else None

    def funnel(self) -> Path | None:
        if "funnel" not in self.experiment.ensemble.members:
            return None
        if self.start and self.start.system == "ranker":
            return self.start.folder
        own = self.start.folder / FUNNEL_FOLDER if self.start else None
        return own if own and own.is_dir() else find_model("base")

    def trained_on(self, *earlier: Manifest | None) -> dict[str, list[str]]:
        """The training rows, with those that `earlier` models saw."""
        marks = {public_name(self.experiment.gap.train): set(text_marks(self.examples["train"]))}
        for manifest in filter(None, earlier):
            for dataset, seen in manifest.trained_on.items():
                marks.setdefault(dataset, set()).update(seen)
        return {dataset: sorted(seen) for dataset, seen in marks.items()}

    def recipe(self, system: str) -> dict[str, Any]:
        """Only what this network or rule depends on, so that a change to another does not undo it."""
        experiment, settings = self.experiment, asdict(self.experiment.ensemble)
        recipe: dict[str, Any] = {"seed": experiment.seed, "system": system, "parser": self._parser}
        if system not in RULES:
            start = self.start_of(system)
            recipe["start_from"] = start.weights_mark if start else ""
            recipe["encoder"] = asdict(experiment.encoder)
            recipe["ensemble"] = {key: settings[key] for key in ("inputs", "chooser", system)}
        return recipe | {"data": {f"gap.{split}": summary(rows) for split, rows in self.examples.items()}}

    def fit(self, system: str, stage: StageFolder) -> list[HistoryPoint]:
        """Trains one network or baseline."""
        if system not in RULES:
            return self._train_network(system, stage)
        baseline = Baseline(system, self.experiment.seed, trained_on=self.trained_on())
        baseline.fit(self.passages["train"])
        save_model(baseline, stage.model)
        return []

    def _train_network(self, name: str, stage: StageFolder) -> list[HistoryPoint]:
        settings, seed, start = self.experiment.ensemble, self.experiment.seed, self.start_of(name)
        log.info("Training %s%s. Device: %s", name, "" if start else " from random weights", device_name())
        keras.utils.set_random_seed(seed)
        member, trained_on = Member(name, settings, self.reader), self.trained_on(start)
        if start:
            restored(member, start)
        elif not self.examples["dev"]:
            warn(f"there is no dev set, so the probabilities of {name} will not be calibrated")
        warn_if_trained_on(trained_on, self.examples["dev"], "the dev scores are too high")
        train, dev = self.readings["train"], self.readings["dev"]
        history = member.train(train, dev, folder=stage.path, seed=seed, anew=not start)
        alone = Ensemble(name, settings, self.reader, [member], {name: 1.0}, trained_on=trained_on)
        save_model(alone, stage.model)
        return history

    def fit_all(self, parts: Sequence[StageFolder], stage: StageFolder) -> list[HistoryPoint]:
        """Trains the network or baseline that each of `parts` is named for, and saves the ensemble."""
        for part in parts:
            name, reads = part.path.name, self.experiment.models_read
            try:
                part.fill(partial(self.fit, name), self.recipe(name), reads=reads, restart=False)
            except OtherRun as error:
                raise OtherRun(f"{error}\nTo keep the other members, delete {part.path} instead.") from None
        self._average(stage)
        return [point for part in parts for point in part.history()]

    def _average(self, stage: StageFolder) -> None:
        settings, funnel, dev = self.experiment.ensemble, self.funnel(), self.examples["dev"]
        manifests = {name: read_any_manifest(stage.path / name) for name in self.networks}
        members = [restored(Member(name, settings, self.reader), own) for name, own in manifests.items()]
        trained_on = self.trained_on(*manifests.values(), read_manifest(funnel) if funnel else None)
        ensemble = Ensemble("ensemble", settings, self.reader, members, {}, trained_on=trained_on)
        weights = [weight / sum(settings.weights) for weight in settings.weights]
        if not weights:
            answers = load_model(funnel, cache=True).answer(dev, "given") if funnel else ()
            found, outcomes = ensemble.distributions(dev, answers), with_none(labels_of(dev))
            weights = fit_weights(np.array([found[name] for name in settings.members]), outcomes)
        ensemble.weights = dict(zip(settings.members, weights, strict=True))
        log.info(
            "Weights: %s", ", ".join(f"{name} {weight:.2f}" for name, weight in ensemble.weights.items())
        )
        save_model(ensemble, stage.model, funnel=funnel)
