"""A batch from files to a file: resolved chunk by chunk, saved as it goes, and put together at the end.

Chunks depend on the input alone. So the model meets the same texts together whichever engine runs it and
wherever a job was stopped, and even the rounding of its sums is the same.
"""

import gzip
import hashlib
import json
import warnings
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import MISSING, asdict, fields
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from e2e_coref.gender_swap import switch
from e2e_coref.precision import VARIABLE
from gapcoref import __version__
from gapcoref.batch.answers import Answer, Options, Reject, answers_to, reject_of
from gapcoref.batch.outputs import Output
from gapcoref.batch.records import Record
from gapcoref.data_prep.atomic import atomic_path, remove_partials
from gapcoref.data_prep.errors import GapcorefError, GapcorefWarning, InputError, warn
from gapcoref.data_prep.grouping import groups_of
from gapcoref.data_prep.progress import log, progress_bar
from gapcoref.resolving.resolver import Resolver
from gapcoref.store.manifest import MANIFEST, find_model
from gapcoref.store.resumable import Recipe, ResumableFolder, differences
from gapcoref.store.upgrades import names_of

CHUNK_BYTES, _RECORDS_A_CHUNK = 64_000, 500
_CHUNK, _VERSION = ".chunk.gz", "gapcoref"
_NAMES = {
    "several": "several files",
    "output_format": "the output's format",
    "precision": VARIABLE,
    "second_reading": switch.VARIABLE,
}
_ORDER = "the order of the inputs"
_OTHER_RECORDS = "  the records are not those that were counted at the start"

Save = Callable[[str, bytes], None]
Engine = Callable[["ResumableBatch", Save], None]
"""Resolves the chunks that are left, in any order, and hands on each one's name and results."""


class Chunk(NamedTuple):
    name: str
    """Its number and a checksum of its records, so that no result is ever taken for other records'."""
    records: list[Record]

    def resolve(self, options: Options, resolver: Callable[[], Resolver]) -> bytes:
        """Its answers, its rejects and, if the model was needed, the precision, as gzipped JSON."""
        rejects: list[Reject] = []
        answers = [
            (source, line, data.decode("utf-8", "surrogateescape"))
            for source, line, data in answers_to(self.records, options, resolver, rejects.append)
        ]
        precision = resolver().precision if answers else None
        saved = {"answers": answers, "rejects": rejects, "precision": precision}
        return gzip.compress(json.dumps(saved).encode(), 6)


def chunks_of(records: Iterable[Record]) -> Iterator[Chunk]:
    def content(record: Record) -> bytes:
        return record.raw or ascii(record.value).encode()

    least = CHUNK_BYTES // _RECORDS_A_CHUNK
    for number, group in enumerate(groups_of(records, CHUNK_BYTES, lambda r: max(least, len(content(r))))):
        checksum = hashlib.sha256()
        for record in group:
            checksum.update(ascii((record.source, record.line)).encode() + content(record))
        yield Chunk(f"{number:08}-{checksum.hexdigest()[:16]}", group)


def in_this_process(resolver: Callable[[], Resolver], batch: "ResumableBatch", save: Save) -> None:
    for chunk in batch.chunks_left():
        save(chunk.name, chunk.resolve(batch.options, resolver))


class ResumableBatch:
    """Keeps its chunks in a hidden folder beside `out`, until `out` is written."""

    def __init__(self, paths: Sequence[Path], options: Options, out: Path):
        self._paths, self.options = paths, options
        self._folder = ResumableFolder(
            out.with_name(f".{out.name}.progress"), "job.json", (f"*{_CHUNK}",), out
        )
        self._recipe = _recipe_of(paths, options)
        self._sizes: dict[str, int] = {}
        """The number of records in each chunk."""
        self.left: set[str] = set()
        self._precision: str | None = None
        self._rejected = 0

    def run(self, records: Iterable[Record], engine: Engine, output: Output, *, restart: bool) -> None:
        """Resolves what an earlier run left, and writes it all."""
        with self._folder.locked(temporary=True):
            self._begin(restart)
            out = self._folder.out.resolve()
            remove_partials(out.parent, of=out.name)
            self._sizes = {name: len(group) for name, group in chunks_of(_checked(records, self.options))}
            self.left = {name for name in self._sizes if not self._is_saved(name)}
            if self._records_done():
                log.info("Resuming: %s", self)
            if self.left:
                self._resolve_rest(engine)
            output.write(self._answers(output), "Writing")
            self._folder.discard()

    def __str__(self) -> str:
        return f"{self._records_done():,} of {sum(self._sizes.values()):,} records are done"

    def chunks_left(self) -> Iterator[Chunk]:
        """Reads the input again, without repeating the first reading's warnings."""
        chunks = chunks_of(self.options.records(self._paths))
        while True:
            with warnings.catch_warnings(action="ignore", category=GapcorefWarning):
                chunk = next(chunks, None)
            if chunk is None:
                return
            if chunk.name in self.left or chunk.name not in self._sizes:  # `_save` refuses a new one.
                yield chunk

    def _begin(self, restart: bool) -> None:
        """Says so if the saved answers are not those that this version would give."""
        folder = self._folder
        version = folder.stored_recipe().get(_VERSION) if folder.saved_work() and not restart else __version__
        defaults = {_shown(f.name): f.default for f in fields(Options) if f.default is not MISSING}
        replaced = folder.begin(self._recipe, restart=restart, defaults=defaults, ignored=(_VERSION,))
        if replaced or version != __version__:
            changed = self.options.model if replaced else "gapcoref"
            warn(
                f"{folder.out} was begun with an earlier {changed}. The records that are done stay as they "
                f"are, and the rest come from the newer {changed}; --restart would resolve them all again"
            )

    def _is_saved(self, name: str) -> bool:
        try:
            self._unpack(self._path(name).read_bytes())
        except FileNotFoundError:
            return False
        except (gzip.BadGzipFile, EOFError, zlib.error, ValueError):
            warn(f"{self._path(name)} is damaged; its records are resolved again")
            return False
        return True

    def _resolve_rest(self, engine: Engine) -> None:
        total = sum(self._sizes.values())
        try:
            with progress_bar("Resolving", total, unit="text", initial=self._records_done()) as bar:
                engine(self, partial(self._save, bar))
        except KeyboardInterrupt:
            log.warning("Stopped: %s. The same command resumes from there.", self)
            raise
        if self.left:
            raise _changed(_OTHER_RECORDS)

    def _save(self, bar: Any, name: str, packed: bytes) -> None:
        if name not in self._sizes:
            raise _changed(_OTHER_RECORDS)
        self._rejected += len(self._unpack(packed)["rejects"])
        with atomic_path(self._path(name)) as path:
            path.write_bytes(packed)
        self.left.discard(name)
        if self._rejected:
            bar.set_postfix(rejected=self._rejected, refresh=False)
        bar.update(self._sizes[name])

    def _answers(self, output: Output) -> Iterator[Answer]:
        for name in self._sizes:
            saved = self._unpack(self._path(name).read_bytes())
            for source, line, data in saved["answers"]:
                yield Answer(source, line, data.encode("utf-8", "surrogateescape"))
            for reject in saved["rejects"]:
                output.reject(Reject(*reject))
        if changes := differences(self._recipe, _recipe_of(self._paths, self.options)):
            raise _changed(changes)

    def _unpack(self, packed: bytes) -> dict[str, Any]:
        """Refuses a second precision: left to itself, that depends on whether there is a GPU."""
        saved = json.loads(gzip.decompress(packed))
        precision = saved["precision"]
        self._precision = self._precision or precision
        if precision not in (None, self._precision):
            raise GapcorefError(
                f"the batch was begun in {self._precision}, and the encoder now runs in {precision}. "
                "Resume with the same kind of machine and --engine, or use --restart."
            )
        return saved

    def _path(self, name: str) -> Path:
        return self._folder.path / (name + _CHUNK)

    def _records_done(self) -> int:
        return sum(size for name, size in self._sizes.items() if name not in self.left)


def _order(paths: Sequence[Path]) -> str:
    return hashlib.sha256(ascii(list(map(str, paths))).encode()).hexdigest()[:16]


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
    inputs = {f"input {path}": _summary(path) for path in paths}
    software = software_of(options.model)
    shipped = names_of({options.model: software["--model"]})
    return software | shipped | settings | inputs | {_ORDER: _order(paths)}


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
