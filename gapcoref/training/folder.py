"""The folder of one training stage, which remembers the settings and data that its checkpoints belong to."""

import json
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from gapcoref.data_prep.atomic import write_text
from gapcoref.data_prep.errors import GapcorefError, InputError, ModelError
from gapcoref.data_prep.progress import log
from gapcoref.eval.evaluation import HistoryPoint
from gapcoref.store.checked_settings import flattened
from gapcoref.store.manifest import MANIFEST, find_model

_SETTINGS, _HISTORY = "settings.json", "history.json"
_FORMAT_VERSION = 1
_OUR_SETTINGS = re.compile(rb'{\s*"format_version": \d+,\s*"seed"')
"""Other programs write a settings.json too."""


class OtherRun(GapcorefError):
    """The folder's checkpoints belong to other settings or data."""


def require_start_kept(start_from: str, out: Path) -> None:
    if start_from and find_model(start_from).resolve() in (out.resolve(), (out / "model").resolve()):
        raise InputError("this holds the model to start from, which would be lost; name another --out", out)


@dataclass(frozen=True)
class StageFolder:
    path: Path

    @property
    def model(self) -> Path:
        return self.path / "model"

    @property
    def finished(self) -> bool:
        return (self.path / _HISTORY).exists() and (self.model / MANIFEST).exists()

    def is_done(self) -> bool:
        """As `finished`, and says so."""
        if self.finished:
            log.info("%s is already finished; --restart would train it again.", self.path)
        return self.finished

    def out_of_fold(self, setting: str) -> Path:
        return self.path / ("out-of-fold-given.csv" if setting == "given" else "out-of-fold-detected.tsv")

    def finish(self, history: Sequence[HistoryPoint]) -> None:
        write_text(self.path / _HISTORY, json.dumps([asdict(point) for point in history], indent=1) + "\n")

    def history(self) -> list[HistoryPoint]:
        return [HistoryPoint(**point) for point in self._read(_HISTORY)]

    @contextmanager
    def claimed(self, recipe: Mapping[str, Any], *, restart: bool) -> Iterator[None]:
        """Holds the folder for one process, after checking that what is there was made by `recipe`."""
        with self._locked():
            self._check(json.loads(json.dumps(recipe)), restart=restart)
            yield

    def discard(self) -> None:
        """Deletes the run's progress. Its model stays until a new one replaces it."""
        if self.path.exists():
            with self._locked():
                self._delete_products()

    @contextmanager
    def _locked(self) -> Iterator[None]:
        if self.path.is_file():
            raise InputError("this is a file; name a folder to write", self.path)
        self._require_ours()
        self.path.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.path / ".lock")
        try:
            lock.acquire(timeout=0)
        except Timeout as error:
            raise GapcorefError(f"{self.path}: another gapcoref is training in this folder") from error
        try:
            yield
        finally:
            lock.release()

    def _delete_products(self) -> None:
        for path in self._products():
            if path.is_dir():
                shutil.rmtree(path)
            path.unlink(missing_ok=True)

    def _require_ours(self) -> None:
        settings = self.path / _SETTINGS
        if settings.is_file() and _OUR_SETTINGS.match(settings.read_bytes()):
            return
        for path in (settings, *self._products(), self.model / MANIFEST, self.path / MANIFEST):
            if path.exists():
                name = path.relative_to(self.path)
                raise InputError(f"{name} is not from this command; name another --out", self.path)

    def _check(self, recipe: dict[str, Any], *, restart: bool) -> None:
        if restart:
            self._delete_products()
        elif any(path.exists() for path in self._products()):
            stored = self._read(_SETTINGS)
            if not isinstance(stored, dict) or stored.pop("format_version", None) != _FORMAT_VERSION:
                raise ModelError(f"{self.path / _SETTINGS}: damaged or from a newer gapcoref; use --restart")
            if changes := _differences(stored, recipe):
                raise OtherRun(
                    f"{self.path} holds a run with other settings or data:\n{changes}\n"
                    "Use --restart to discard that run, or name another --out."
                )
        for leftover in self.path.glob("checkpoints/.*.partial"):
            leftover.unlink()
        write_text(
            self.path / _SETTINGS, json.dumps({"format_version": _FORMAT_VERSION, **recipe}, indent=2) + "\n"
        )

    def _products(self) -> list[Path]:
        names = (_HISTORY, "checkpoints", "logs")
        return [
            *(self.path / name for name in names),
            self.out_of_fold("given"),
            self.out_of_fold("detected"),
        ]

    def _read(self, name: str) -> Any:
        try:
            return json.loads((self.path / name).read_text(encoding="utf-8"))
        except ValueError as error:
            raise ModelError(f"{self.path / name}: damaged ({error}); use --restart") from error


def _differences(stored: Mapping[str, Any], wanted: Mapping[str, Any]) -> str:
    before, now = dict(flattened(stored)), dict(flattened(wanted))
    return "\n".join(
        f"  {key}: was {json.dumps(before.get(key))}, is now {json.dumps(now.get(key))}"
        for key in sorted(before.keys() | now.keys())
        if before.get(key, []) != now.get(key, []) and not key.endswith(".checkpoint_seconds")
    )
