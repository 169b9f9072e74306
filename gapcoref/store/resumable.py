"""A folder of unfinished work, with the recipe (settings, data, model) that the work belongs to."""

import json
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from gapcoref.data_prep.utilities.atomic import remove_partials, write_text
from gapcoref.data_prep.utilities.errors import GapcorefError, InputError, ModelError
from gapcoref.store.upgrades import NAMES, as_begun

_LOCK = ".lock"
_FORMAT_VERSION = 1
_DIFFERENCES_SHOWN = 10

Recipe = Mapping[str, Any]


class OtherRun(GapcorefError):
    """The saved work belongs to another recipe."""


@dataclass(frozen=True)
class ResumableFolder:
    path: Path
    recipe_name: str
    patterns: tuple[str, ...]
    """The files and folders that hold the work."""
    out: Path
    """What the user named, for messages."""

    def saved_work(self) -> list[Path]:
        return [path for pattern in self.patterns for path in self.path.glob(pattern)]

    @contextmanager
    def locked(self, *, temporary: bool = False) -> Iterator[None]:
        """Holds the folder for one process. A `temporary` one is then deleted, unless it holds work."""
        lock = FileLock(self.path / _LOCK)
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            lock.acquire(timeout=0)
        except Timeout as error:
            raise GapcorefError(f"{self.out}: another gapcoref is writing here") from error
        except OSError as error:
            raise InputError(f"cannot write here: {error.strerror}", self.out) from error
        try:
            yield
        finally:
            if is_spent := temporary and not self.saved_work():
                (self.path / self.recipe_name).unlink(missing_ok=True)
            lock.release()
            if is_spent:
                with suppress(OSError):  # Another process may have come since.
                    (self.path / _LOCK).unlink(missing_ok=True)
                    self.path.rmdir()

    def begin(
        self, recipe: Recipe, *, restart: bool, defaults: Recipe, ignored: Sequence[str]
    ) -> dict[str, str]:
        """Refuses work of another recipe, or with `restart` deletes it. Call it with the lock held.

        A newer shipped model is no reason to refuse. Gives the name of each, by its key in the recipe.
        """
        replaced: dict[str, str] = {}
        if restart:
            self.discard()
        elif self.saved_work():
            stored = self.stored_recipe()
            recipe, replaced = as_begun(recipe, stored)
            if changes := differences(stored, recipe, defaults=defaults, ignored=(*ignored, f"{NAMES}.*")):
                raise OtherRun(
                    f"{self.out} was begun with other settings or data:\n{changes}\n"
                    "Use --restart to discard that work, or name another --out."
                )
        for folder in (self.path, *filter(Path.is_dir, self.saved_work())):
            remove_partials(folder)
        fields = {"format_version": _FORMAT_VERSION, **recipe}
        write_text(self.path / self.recipe_name, json.dumps(fields, indent=2) + "\n")
        return replaced

    def discard(self) -> None:
        for path in self.saved_work():
            if path.is_dir():
                shutil.rmtree(path)
            path.unlink(missing_ok=True)

    def stored_recipe(self) -> Recipe:
        file = self.path / self.recipe_name
        try:
            stored = json.loads(file.read_bytes())
        except (FileNotFoundError, ValueError):
            stored = None
        if not isinstance(stored, dict) or stored.pop("format_version", None) != _FORMAT_VERSION:
            raise ModelError(f"{file}: damaged or from a newer gapcoref; use --restart")
        return stored


def differences(
    before: Recipe, now: Recipe, *, defaults: Recipe | None = None, ignored: Sequence[str] = ()
) -> str:
    """A line for each changed value, besides those whose keys match a pattern of `ignored`.

    A setting that is newer than `before` was at its default then or, if it has none, empty.
    """
    old, new, usual = (dict(_leaves(json.loads(json.dumps(r)))) for r in (before, now, defaults or {}))
    old = {key: usual.get(key, value and None) for key, value in new.items()} | old
    lines = [
        f"  {key}: was {json.dumps(was)}, is now {json.dumps(new.get(key))}"
        for key, was in old.items()
        if was != new.get(key, was and None) and not any(fnmatchcase(key, pattern) for pattern in ignored)
    ]
    if len(lines) > _DIFFERENCES_SHOWN:
        lines[_DIFFERENCES_SHOWN:] = [f"  and {len(lines) - _DIFFERENCES_SHOWN:,} more"]
    return "\n".join(lines)


def _leaves(value: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        value = dict(enumerate(value))
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _leaves(item, f"{key}.{name}" if key else name)
    else:
        yield key, value
