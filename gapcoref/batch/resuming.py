"""A batch from files to a file: resolved chunk by chunk, saved as it goes, and put together at the end."""

import gzip
import hashlib
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import MISSING, asdict, fields
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from e2e_coref.precision import VARIABLE
from gapcoref import __version__
from gapcoref.batch.answers import Answer, AnswerSource, Options, Reject, reject_of
from gapcoref.batch.chunks import Resolved, chunks_left, chunks_of, resolve_chunk, unpack
from gapcoref.batch.records import STANDARD_INPUT, Record
from gapcoref.data_prep.atomic import atomic_path, remove_partials
from gapcoref.data_prep.errors import GapcorefError, InputError, warn
from gapcoref.data_prep.progress import log, progress_bar
from gapcoref.resolving.resolver import Resolver
from gapcoref.store.manifest import MANIFEST, find_model
from gapcoref.store.resumable import Recipe, ResumableFolder, differences

_CHUNK, _VERSION = ".chunk.gz", "gapcoref"
_NAMES = {"several": "several files", "output_format": "the output's format", "precision": VARIABLE}
_OTHER_RECORDS = "  the records are not those that were counted at the start"


class Work(NamedTuple):
    paths: Sequence[Path]
    options: Options
    done: frozenset[str]
    chunks_left: int


Engine = Callable[[Work, Callable[[str, bytes], None]], None]
"""Resolves the chunks that are not done, in any order, and hands on each one's name and results."""


def in_this_process(resolver: Callable[[], Resolver]) -> Engine:
    def run(work: Work, save: Callable[[str, bytes], None]) -> None:
        for chunk in chunks_left(work.paths, work.options, work.done):
            save(chunk.name, resolve_chunk(chunk, work.options, resolver))

    return run


def can_be_read_again(paths: Iterable[Path]) -> bool:
    """None is a pipe or a device."""
    return all(path != STANDARD_INPUT and (path.is_file() or not path.exists()) for path in paths)


@contextmanager
def resolved_batch(
    records: Iterable[Record],
    paths: Sequence[Path],
    options: Options,
    out: Path,
    engine: Engine,
    *,
    restart: bool,
) -> Iterator[AnswerSource]:
    """Resolves what an earlier run left. The saved work is deleted once the block has written `out`."""
    recipe = _recipe_of(paths, options)

    def source(reject: Callable[[Reject], None]) -> Iterator[Answer]:
        for name in sizes:
            answers, rejects, _ = saved.read(name)
            yield from answers
            for bad in rejects:
                reject(bad)
        if changes := differences(recipe, _recipe_of(paths, options)):
            raise _changed(changes)

    with _progress_folder(out, recipe, restart=restart) as folder:
        sizes = {chunk.name: len(chunk.records) for chunk in chunks_of(_checked(records, options))}
        saved = _SavedChunks(folder, sizes)
        if saved.done:
            log.info("Resuming: %s", saved)
        try:
            saved.finish(engine, paths, options)
        except KeyboardInterrupt:
            log.warning("Stopped: %s. The same command resumes from there.", saved)
            raise
        yield source


@contextmanager
def _progress_folder(out: Path, recipe: Recipe, *, restart: bool) -> Iterator[Path]:
    """A hidden folder beside `out`. It is deleted if the block ends well, or if it holds no chunk."""
    folder = ResumableFolder(out.with_name(f".{out.name}.progress"), "job.json", (f"*{_CHUNK}",), out)
    defaults = {
        _shown(field.name): field.default for field in fields(Options) if field.default is not MISSING
    }
    with folder.locked(temporary=True):
        folder.begin(recipe, restart=restart, defaults=defaults, ignored=(_VERSION,))
        remove_partials(out.resolve().parent, of=out.resolve().name)
        yield folder.path
        folder.discard()


class _SavedChunks:
    """Which chunks are done, given the number of records in each."""

    def __init__(self, folder: Path, sizes: dict[str, int]):
        self._folder, self._sizes, self._rejected = folder, sizes, 0
        self._precision: str | None = None
        self.done: set[str] = set()
        for name in filter(lambda name: self._path(name).exists(), sizes):
            try:
                self._note_precision(self.read(name).precision)
            except (gzip.BadGzipFile, EOFError, zlib.error, ValueError):
                warn(f"{self._path(name)} is damaged; its records are resolved again")
            else:
                self.done.add(name)

    def __str__(self) -> str:
        return f"{self._records_done():,} of {sum(self._sizes.values()):,} records are done"

    def read(self, name: str) -> Resolved:
        return unpack(self._path(name).read_bytes())

    def finish(self, engine: Engine, paths: Sequence[Path], options: Options) -> None:
        if left := len(self._sizes) - len(self.done):
            total = sum(self._sizes.values())
            with progress_bar("Resolving", total, unit="text", initial=self._records_done()) as bar:
                engine(Work(paths, options, frozenset(self.done), left), partial(self._save, bar))
        if self.done != self._sizes.keys():
            raise _changed(_OTHER_RECORDS)

    def _save(self, bar: Any, name: str, packed: bytes) -> None:
        if name not in self._sizes:
            raise _changed(_OTHER_RECORDS)
        _, rejects, precision = unpack(packed)
        self._note_precision(precision)
        with atomic_path(self._path(name)) as path:
            path.write_bytes(packed)
        self.done.add(name)
        self._rejected += len(rejects)
        if self._rejected:
            bar.set_postfix(rejected=self._rejected, refresh=False)
        bar.update(self._sizes[name])

    def _note_precision(self, precision: str | None) -> None:
        """Left to itself, the precision depends on whether there is a GPU."""
        self._precision = self._precision or precision
        if precision not in (None, self._precision):
            raise GapcorefError(
                f"the batch was begun in {self._precision}, and the encoder now runs in {precision}. "
                "Resume with the same kind of machine and --engine, or use --restart."
            )

    def _path(self, name: str) -> Path:
        return self._folder / (name + _CHUNK)

    def _records_done(self) -> int:
        return sum(self._sizes[name] for name in self.done)


def _checked(records: Iterable[Record], options: Options) -> Iterator[Record]:
    """A fault that spoils the whole input is met now, and not after hours of work."""
    for record in records:
        if isinstance(record.value, InputError):
            reject_of(record, record.value, options)
        yield record


def _changed(changes: str) -> GapcorefError:
    return GapcorefError(
        f"the input or the model changed while the batch ran:\n{changes}\n"
        "Put it back and run the command again, or use --restart."
    )


def _recipe_of(paths: Sequence[Path], options: Options) -> Recipe:
    """What the saved chunks depend on, by the names that the user knows."""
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
