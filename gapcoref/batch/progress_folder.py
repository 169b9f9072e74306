"""The hidden folder beside a batch's output that keeps its finished chunks until the output is whole."""

import glob
import gzip
import json
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from gapcoref.batch.recipe import differences
from gapcoref.data_prep.atomic import atomic_path, write_text
from gapcoref.data_prep.errors import GapcorefError, InputError, warn

_FORMAT_VERSION = 1
_RECIPE, _LOCK, _CHUNK = "job.json", ".lock", ".chunk.gz"


class ProgressFolder:
    def __init__(self, out: Path):
        self._out = out
        self.path = out.with_name(f".{out.name}.progress")

    @contextmanager
    def claimed(self, recipe: Mapping[str, Any], *, restart: bool) -> Iterator[None]:
        """Holds the folder for one process, after checking that what is there was made by `recipe`.

        The folder is deleted if the block ends well, or if it holds nothing worth keeping.
        """
        lock = self._lock()
        try:
            if restart:
                self._delete_chunks()
            if self._chunks():
                self._check(recipe)
            self._delete_partials()
            write_text(
                self.path / _RECIPE, json.dumps({"format_version": _FORMAT_VERSION, **recipe}, indent=1)
            )
            yield
            self._delete_chunks()
        finally:
            if is_spent := not self._chunks():
                (self.path / _RECIPE).unlink(missing_ok=True)
            lock.release()
            if is_spent:
                with suppress(OSError):
                    (self.path / _LOCK).unlink(missing_ok=True)
                    self.path.rmdir()

    def has(self, name: str) -> bool:
        try:
            return bool(gzip.decompress(self.read(name)))
        except FileNotFoundError:
            return False
        except (gzip.BadGzipFile, EOFError, zlib.error):
            warn(f"{self.path / (name + _CHUNK)} is damaged; its records are resolved again")
            return False

    def read(self, name: str) -> bytes:
        return (self.path / (name + _CHUNK)).read_bytes()

    def save(self, name: str, packed: bytes) -> None:
        with atomic_path(self.path / (name + _CHUNK)) as partial:
            partial.write_bytes(packed)

    def _lock(self) -> FileLock:
        lock = FileLock(self.path / _LOCK)
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            lock.acquire(timeout=0)
        except Timeout as error:
            raise GapcorefError(f"{self._out}: another gapcoref is writing this file") from error
        except OSError as error:
            raise InputError(f"cannot write here: {error.strerror}", self._out) from error
        return lock

    def _check(self, recipe: Mapping[str, Any]) -> None:
        try:
            stored = json.loads((self.path / _RECIPE).read_bytes())
        except (FileNotFoundError, ValueError):
            stored = None
        if not isinstance(stored, dict) or stored.pop("format_version", None) != _FORMAT_VERSION:
            raise InputError("damaged or from a newer gapcoref; use --restart", self.path / _RECIPE)
        if changes := differences(stored, recipe):
            raise GapcorefError(
                f"{self._out} was begun with another input, model or options:\n{changes}\n"
                "Use --restart to discard that work, or name another --out."
            )

    def _chunks(self) -> list[Path]:
        return list(self.path.glob(f"*{_CHUNK}"))

    def _delete_chunks(self) -> None:
        for path in self._chunks():
            path.unlink()

    def _delete_partials(self) -> None:
        """A process that is killed as it writes a chunk or the output leaves these."""
        out = self._out.resolve()
        beside = out.parent.glob(f".{glob.escape(out.name)}.{'[0-9a-f]' * 8}.partial")
        for path in [*self.path.glob(".*.partial"), *beside]:
            path.unlink()
