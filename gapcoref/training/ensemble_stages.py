"""An experiment's rows and starting model, read once for all its stages, and only when one needs them."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from e2e_coref.backend import device_name, keras
from gap_head.ensemble.averaging import fit_weights, outcomes_of
from gap_head.ensemble.baselines import Baseline
from gap_head.ensemble.member import Member
from gap_head.ensemble.model import Ensemble
from gap_head.ensemble.parsing import Passage, parse, parser_name
from gap_head.ensemble.reading import Reader, Reading
from gap_head.ensemble.settings import NETWORKS, RULES
from gapcoref.data_prep.errors import SettingError, warn
from gapcoref.data_prep.progress import log
from gapcoref.eval.evaluation import HistoryPoint
from gapcoref.store import ensemble as store
from gapcoref.store.files import require_replaceable
from gapcoref.store.fingerprints import summary, text_marks, warn_if_trained_on
from gapcoref.store.manifest import Manifest, find_model, read_gap_manifest, read_manifest, system_of
from gapcoref.store.models import load_model
from gapcoref.store.resumable import OtherRun
from gapcoref.store.validation import flattened
from gapcoref.training.data import load_gap_splits, public_name, warn_of_test_splits
from gapcoref.training.experiments import Experiment
from gapcoref.training.folder import StageFolder, require_start_kept


class Workbench:
    def __init__(self, experiment: Experiment):
        """Refuses whatever would stop a later stage."""
        self.experiment, start = experiment, experiment.start_from
        self.sources = {"train": experiment.gap.train, "dev": experiment.gap.dev}
        self.examples = load_gap_splits(experiment.gap)
        warn_of_test_splits(*self.sources.values())
        self._parser = parser_name()
        self.start = read_gap_manifest(start) if start and system_of(start) != "ranker" else None
        """The model to go on training. A span ranker gives only its encoder and its funnel."""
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
    def passages(self) -> dict[str, list[Passage]]:
        return {split: parse(examples, cached=True) for split, examples in self.examples.items()}

    @cached_property
    def reader(self) -> Reader:
        experiment = self.experiment
        folder = store.bundled_encoder(experiment.start_from) if experiment.start_from else None
        return Reader(experiment.ensemble.inputs, experiment.encoder, folder=folder, cache=True)

    @cached_property
    def readings(self) -> dict[str, list[Reading]]:
        for split, examples in self.examples.items():
            self.reader.fill_cache(examples, public_name(self.sources[split]))
        return {split: self.reader.read(passages) for split, passages in self.passages.items()}

    def start_of(self, network: str) -> Manifest | None:
        return self.start if self.start and network in self.start.fields["components"] else None

    def funnel(self) -> Path | None:
        if "funnel" not in self.experiment.ensemble.members:
            return None
        if self.start and (own := self.start.folder / store.FUNNEL_FOLDER).is_dir():
            return own
        return find_model("base" if self.start else self.experiment.start_from or "base")

    def trained_on(self, *earlier: Manifest | None) -> dict[str, list[str]]:
        """The training rows, with those that `earlier` models saw."""
        marks = {public_name(self.sources["train"]): set(text_marks(self.examples["train"]))}
        for manifest in filter(None, earlier):
            for dataset, seen in store.trained_on(manifest).items():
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


def finetune(bench: Workbench, out: Path, *, restart: bool, baselines: Sequence[str] = ()) -> StageFolder:
    """An ensemble's networks, and `baselines`, each get a folder of their name inside `out`."""
    experiment, stage = bench.experiment, StageFolder(out)
    is_ensemble = experiment.system == "ensemble"
    parts = [name for name in (*experiment.ensemble.members, *baselines) if is_ensemble and name != "funnel"]
    for folder in (out, *(out / name for name in parts)):
        require_start_kept(experiment.start_from, folder)
        require_replaceable(StageFolder(folder).model, store.FUNNEL_FOLDER)
    if not is_ensemble:
        _train_one(bench, experiment.system, stage, restart=restart)
        return stage
    # The average costs nothing, so it is always made again, and its own settings may change.
    with stage.claimed({"seed": experiment.seed, "system": "ensemble"}, restart=restart):
        for name in parts if restart else ():
            StageFolder(out / name).discard()
        for name in parts:
            try:
                _train_one(bench, name, StageFolder(out / name), restart=False)
            except OtherRun as error:
                raise OtherRun(f"{error}\nTo keep the other members, delete {out / name} instead.") from None
        _average(bench, stage)
        stage.finish([point for name in parts for point in StageFolder(out / name).history()])
    return stage


def _train_one(bench: Workbench, system: str, stage: StageFolder, *, restart: bool) -> None:
    with stage.claimed(bench.recipe(system), restart=restart):
        if not stage.is_done():
            stage.finish((_fit_baseline if system in RULES else _train_network)(bench, system, stage))


def _fit_baseline(bench: Workbench, rule: str, stage: StageFolder) -> list[HistoryPoint]:
    baseline = Baseline(rule, bench.experiment.seed, trained_on=bench.trained_on())
    baseline.fit(bench.passages["train"])
    store.save_gap_model(baseline, stage.model)
    return []


def _train_network(bench: Workbench, name: str, stage: StageFolder) -> list[HistoryPoint]:
    settings, seed, start = bench.experiment.ensemble, bench.experiment.seed, bench.start_of(name)
    log.info("Training %s%s. Device: %s", name, "" if start else " from random weights", device_name())
    keras.utils.set_random_seed(seed)
    member, trained_on = Member(name, settings, bench.reader), bench.trained_on(start)
    if start:
        store.restore(member, start)
    elif not bench.examples["dev"]:
        warn(f"there is no dev set, so the probabilities of {name} will not be calibrated")
    warn_if_trained_on(trained_on, bench.examples["dev"], "the dev scores are too high")
    train, dev = bench.readings["train"], bench.readings["dev"]
    history = member.train(train, dev, folder=stage.path, seed=seed, anew=not start)
    alone = Ensemble(name, settings, bench.reader, [member], {name: 1.0}, trained_on=trained_on)
    store.save_gap_model(alone, stage.model)
    return history


def _average(bench: Workbench, stage: StageFolder) -> None:
    settings, funnel, dev = bench.experiment.ensemble, bench.funnel(), bench.examples["dev"]
    networks: list[str] = [name for name in settings.members if name != "funnel"]
    manifests = {name: read_gap_manifest(stage.path / name) for name in networks}
    members = [Member(name, settings, bench.reader) for name in manifests]
    for member in members:
        store.restore(member, manifests[member.name])
    trained_on = bench.trained_on(*manifests.values(), read_manifest(funnel) if funnel else None)
    ensemble = Ensemble("ensemble", settings, bench.reader, members, {}, trained_on=trained_on)
    weights = [weight / sum(settings.weights) for weight in settings.weights]
    if not weights:
        ensemble.funnel = load_model(funnel, cache=True) if funnel else None
        found = ensemble.distributions(dev)
        weights = fit_weights(np.array([found[name] for name in settings.members]), outcomes_of(dev))
    ensemble.weights = dict(zip(settings.members, weights, strict=True))
    log.info("Weights: %s", ", ".join(f"{name} {weight:.2f}" for name, weight in ensemble.weights.items()))
    store.save_gap_model(ensemble, stage.model, funnel=funnel)
