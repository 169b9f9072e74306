"""An experiment's rows and starting model, read once for all its stages, and only when one needs them."""

from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

from data_prep.errors import SettingError
from gap_head.ensemble.parsing import Passage, parse, parser_name
from gap_head.ensemble.reading import Reader, Reading
from gap_head.ensemble.settings import NETWORKS, RULES
from gapcoref.checked_settings import flattened
from gapcoref.ensemble import store
from gapcoref.experiments import Experiment
from gapcoref.fingerprints import summary, text_marks
from gapcoref.manifest import Manifest, find_model, read_gap_manifest, system_of
from gapcoref.training_data import load_gap_splits, public_name, warn_of_test_splits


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
        return Reader(experiment.ensemble.inputs, experiment.encoder, folder=folder)

    @cached_property
    def readings(self) -> dict[str, list[Reading]]:
        for split, examples in self.examples.items():
            self.reader.fill_cache(examples, public_name(self.sources[split]))
        return {split: self.reader.read(passages, cached=True) for split, passages in self.passages.items()}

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
