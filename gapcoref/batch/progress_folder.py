"""The hidden folder beside a batch's output that keeps its finished chunks, and what they depend on."""

import gzip
import hashlib
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import MISSING, asdict, fields
from pathlib import Path
from typing import Any

from e2e_coref.precision import VARIABLE
from gapcoref import __version__
from gapcoref.batch.options import Options
from gapcoref.data_prep.atomic import atomic_path, remove_partials
from gapcoref.data_prep.errors import warn
from gapcoref.store.manifest import MANIFEST, find_model
from gapcoref.store.resumable import LOCK, Recipe, ResumableFolder

_RECIPE, _CHUNK, _VERSION = "job.json", ".chunk.gz", "gapcoref"
_NAMES = {"several": "several files", "output_format": "the output's format", "precision": VARIABLE}


class ProgressFolder:
    def __init__(self, out: Path):
        self.path = out.with_name(f".{out.name}.progress")
        self._folder = ResumableFolder(self.path, _RECIPE, (f"*{_CHUNK}",), out)

    @contextmanager
    def claimed(self, recipe: Recipe, *, restart: bool) -> Iterator[None]:
        """The folder is deleted if the block ends well, or if it holds nothing worth keeping."""
        folder, out, is_spent = self._folder, self._folder.out.resolve(), False
        defaults = {_shown(f.name): f.default for f in fields(Options) if f.default is not MISSING}
        try:
            with folder.locked():
                try:
                    folder.begin(recipe, restart=restart, defaults=defaults, ignored=(_VERSION,))
                    remove_partials(out.parent, of=out.name)
                    yield
                    folder.discard()
                finally:
                    if is_spent := not folder.saved_work():
                        (self.path / _RECIPE).unlink(missing_ok=True)
        finally:
            if is_spent:
                with suppress(OSError):
                    (self.path / LOCK).unlink(missing_ok=True)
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


def recipe_of(paths: Sequence[Path], options: Options) -> dict[str, Any]:
    settings = {_shown(name): value for name, value in asdict(options).items() if name != "model"}
    order = hashlib.sha256(ascii(list(map(str, paths))).encode()).hexdigest()[:16]
    inputs = {f"input {path}": _summary(path) for path in paths}
    return software_of(options.model) | settings | inputs | {"the order of the inputs": order}


def software_of(model: str) -> dict[str, Any]:
    """The manifest holds the checksum of the weights, so a model may move but not change."""
    return {_VERSION: __version__, "--model": _summary(find_model(model) / MANIFEST)}


def _shown(option: str) -> str:
    return _NAMES.get(option, f"--{option.replace('_', '-')}")


def _summary(path: Path) -> str:
    try:
        with path.open("rb") as file:
            checksum = hashlib.file_digest(file, "sha256").hexdigest()[:16]
            return f"{file.tell():,} bytes, checksum {checksum}"
    except OSError:
        return "unreadable"
