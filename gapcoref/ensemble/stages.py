"""Trains one network, one baseline, or the ensemble. Each fills a folder, and goes on where it stopped."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from data_prep.errors import warn
from data_prep.progress import log
from e2e_coref.backend import device_name, keras
from eval.explanations import HistoryPoint
from gap_head.ensemble.averaging import fit_weights, outcomes_of
from gap_head.ensemble.baselines import Baseline
from gap_head.ensemble.member import Member
from gap_head.ensemble.model import Ensemble
from gap_head.ensemble.settings import RULES
from gapcoref.ensemble import store
from gapcoref.ensemble.workbench import Workbench
from gapcoref.fingerprints import warn_if_trained_on
from gapcoref.manifest import read_gap_manifest, read_manifest
from gapcoref.model_files import require_replaceable
from gapcoref.model_store import load_model
from gapcoref.stage_folder import OtherRun, StageFolder, require_start_kept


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
        ensemble.funnel = load_model(funnel) if funnel else None
        found = ensemble.distributions(dev, cached=True)
        weights = fit_weights(np.array([found[name] for name in settings.members]), outcomes_of(dev))
    ensemble.weights = dict(zip(settings.members, weights, strict=True))
    log.info("Weights: %s", ", ".join(f"{name} {weight:.2f}" for name, weight in ensemble.weights.items()))
    store.save_gap_model(ensemble, stage.model, funnel=funnel)
