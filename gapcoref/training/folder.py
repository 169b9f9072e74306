"""The folder of one training stage, which remembers the settings and data that its checkpoints belong to."""

import json
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from e2e_coref.settings import EncoderSettings, RankerSettings
from gapcoref.data_prep.utilities.atomic import write_text
from gapcoref.data_prep.utilities.errors import InputError, warn
from gapcoref.data_prep.utilities.progress import log
from gapcoref.eval.evaluation import HistoryPoint
from gapcoref.eval.stage_results import StageResult
from gapcoref.store.manifest import MANIFEST, absolute, find_model, read_manifest, require_replaceable
from gapcoref.store.resumable import Recipe, ResumableFolder
from gapcoref.store.upgrades import name_of
from gapcoref.store.validation import flattened, read_stored, validated
from gapcoref.training.experiments import Flat, default_settings

_SETTINGS, _HISTORY, _RESULT = "settings.json", "history.json", "dev-scores.json"
_MAY_CHANGE = ("*.checkpoint_seconds", "training.corpora.*.teacher")
"""A teacher is known by its weights, among the data."""
_EARLIER_RELEASE = "begun_by_earlier_release"
_CHANGED_SINCE = ("data.everyday*", "data.prose*")
"""Datasets of ours that are no longer as releases up to 0.2.0 had them."""
_OUR_SETTINGS = re.compile(rb'{\s*"format_version": \d+,\s*"seed"')
"""Other programs write a settings.json too."""


@dataclass(frozen=True)
class StageFolder:
    path: Path

    @property
    def model(self) -> Path:
        return self.path / "model"

    @property
    def start_copy(self) -> Path:
        """Of a shipped model to start from, which an upgrade may replace before the stage is finished."""
        return self.path / ".start"

    def fill(
        self,
        work: Callable[[Self], list[HistoryPoint]],
        recipe: Recipe,
        *,
        reads: Sequence[str],
        restart: bool,
    ) -> Self:
        """Does `work` here, unless the folder holds its finished result."""
        self.require_writable(reads)
        with self.claimed(recipe, restart=restart):
            if not self.is_done():
                self.finish(work(self))
        return self

    def require_writable(self, reads: Sequence[str]) -> None:
        """Refuses to write a model over one that the training reads, or over files of the user's own."""
        if {absolute(self.path), absolute(self.model)} & {absolute(find_model(model)) for model in reads}:
            cause = "this holds the model to start from or a teacher, which would be lost; name another --out"
            raise InputError(cause, self.path)
        require_replaceable(self.model)

    def is_done(self) -> bool:
        """Whether the stage is finished, which is then logged."""
        if is_done := (self.path / _HISTORY).exists() and (self.model / MANIFEST).exists():
            log.info("%s is already finished; --restart would train it again.", self.path)
        return is_done

    def out_of_fold(self, setting: str) -> Path:
        return self.path / ("out-of-fold-given.csv" if setting == "given" else "out-of-fold-detected.tsv")

    def finish(self, history: Sequence[HistoryPoint]) -> None:
        write_text(self.path / _HISTORY, json.dumps([asdict(point) for point in history], indent=1) + "\n")
        shutil.rmtree(self.start_copy, ignore_errors=True)

    def history(self) -> list[HistoryPoint]:
        return read_stored(list[HistoryPoint], self.path / _HISTORY, "use --restart")

    def record(self, result: StageResult) -> None:
        write_text(self.path / _RESULT, json.dumps(asdict(result), indent=1) + "\n")

    def result(self) -> StageResult | None:
        """None for a side head, and for a stage that a release up to 0.2.0 finished."""
        file = self.path / _RESULT
        return read_stored(StageResult, file, "delete it, or use --restart") if file.exists() else None

    def curves(self) -> list[HistoryPoint]:
        """The history as the report draws it."""
        return result.curves(self.history()) if (result := self.result()) else self.history()

    @contextmanager
    def claimed(self, recipe: Recipe, *, restart: bool) -> Iterator[None]:
        """Holds the folder for one process, after checking that what is there was made by `recipe`."""
        folder = self._resumable()
        with folder.locked():
            ignored: tuple[str, ...] = _MAY_CHANGE
            if not restart and self._is_of_earlier_release():
                recipe = {**recipe, _EARLIER_RELEASE: True}
                ignored += (_EARLIER_RELEASE, *_CHANGED_SINCE)
            replaced = folder.begin(recipe, restart=restart, defaults=default_settings(), ignored=ignored)
            if start := replaced.pop("start_from", None):
                warn(
                    f"{self.path} was begun from an earlier {start}; --restart would begin from the newer one"
                )
            for teacher in sorted(set(replaced.values())):
                warn(
                    f"{self.path} was begun with an earlier {teacher} as its teacher. What it has learned is "
                    f"kept, and any further training takes its labels from the newer {teacher}"
                )
            yield

    def stored_recipe(self) -> Recipe:
        """Of the work that is saved here, if any."""
        folder = self._resumable()
        return folder.stored_recipe() if folder.saved_work() else {}

    def _is_of_earlier_release(self) -> bool:
        """Only the stages of releases up to 0.2.0 lack these settings."""
        stored, newer = self.stored_recipe(), {"training": "gap_share", "speakers": "novels"}
        lacks_one = any(group in stored and key not in stored[group] for group, key in newer.items())
        return _EARLIER_RELEASE in stored or lacks_one

    def settings_of_earlier_release(self) -> Flat:
        """Of work that a release up to 0.2.0 began, under recipes that have changed since; else none."""
        if not self._is_of_earlier_release():
            return {}
        stored = self.stored_recipe()
        own = ("speakers",) if "speakers" in stored else ("encoder", "ranker", "training", "gap")
        groups = {key: stored[key] for key in own if key in stored}
        defaults = {key: value for key, value in default_settings().items() if key.split(".")[0] in groups}
        return defaults | dict(flattened(groups))

    def move_to(self, path: Path) -> None:
        with self._resumable().locked():
            pass  # Nobody else is writing here, and some systems cannot move a folder with an open file.
        self.path.rename(path)

    def began_from_earlier(self, model: str) -> bool:
        """Whether the saved work started from a shipped `model` that an upgrade has since replaced."""
        stored = self.stored_recipe()
        begun = stored.get("start_from")
        return name_of(begun, stored) == model and begun != read_manifest(model).weights_mark

    def start_of(self, model: str) -> Path | None:
        """The folder of the `model` that the work began from; None if an upgrade has left no copy of it."""
        if not self.began_from_earlier(model):
            return find_model(model) if model else None
        copy, begun = self.start_copy, self.stored_recipe()["start_from"]
        return copy if (copy / MANIFEST).exists() and read_manifest(copy).weights_mark == begun else None

    def model_settings(self) -> dict[str, Any]:
        """As a manifest has them, of the span ranker that is trained here."""
        stored = self.stored_recipe()
        models = [folder for folder in (self.start_copy, self.model) if (folder / MANIFEST).exists()]
        with_funnel = read_manifest(models[0]).settings if models else {}
        return with_funnel | {
            "encoder": validated(EncoderSettings, stored["encoder"], "encoder"),
            "ranker": validated(RankerSettings, stored["ranker"], "ranker"),
        }

    def discard(self) -> None:
        """Deletes the run's progress. Its model stays until a new one replaces it."""
        if self.path.exists():
            with (folder := self._resumable()).locked():
                folder.discard()

    def _resumable(self) -> ResumableFolder:
        """Refuses a folder in which somebody else's files would be lost."""
        if self.path.is_file():
            raise InputError("this is a file; name a folder to write", self.path)
        answers = (self.out_of_fold(setting).name for setting in ("given", "detected"))
        work = (_HISTORY, _RESULT, "checkpoints", "logs", *answers)
        folder = ResumableFolder(self.path, _SETTINGS, work, self.path)
        settings = self.path / _SETTINGS
        if not (settings.is_file() and _OUR_SETTINGS.match(settings.read_bytes())):
            for path in (settings, *folder.saved_work(), self.model / MANIFEST, self.path / MANIFEST):
                if path.exists():
                    name = path.relative_to(self.path)
                    raise InputError(f"{name} is not from this command; name another --out", self.path)
        return folder
