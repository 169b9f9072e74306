"""A batch from files to a file is resolved shard by shard, and each finished shard is saved.

Shards depend on the input alone. The model therefore meets the same texts together whichever engine runs
it and wherever it was stopped, and even the rounding of its sums is the same.
"""

import gzip
import hashlib
import json
import warnings
import zlib
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple, Self

from e2e_coref.gender_swap import switch
from e2e_coref.precision import VARIABLE
from gapcoref import __version__
from gapcoref.batch.migration import rendered_from_json
from gapcoref.batch.options import Job, JobOptions
from gapcoref.batch.records import InputRecord, read_records
from gapcoref.batch.rejects import Reject, reject_of
from gapcoref.batch.rendering import resolve_records, with_progress
from gapcoref.batch.writers import VIEWS, OutputPart
from gapcoref.data_prep.utilities.atomic import atomic_path, remove_partials
from gapcoref.data_prep.utilities.errors import GapcorefError, GapcorefWarning, InputError, warn
from gapcoref.data_prep.utilities.grouping import groups_of
from gapcoref.data_prep.utilities.progress import log, progress_bar
from gapcoref.resolving.resolver import Resolver
from gapcoref.store.fingerprints import checksum_of
from gapcoref.store.manifest import MANIFEST, find_model
from gapcoref.store.resumable import Recipe, ResumableFolder, differences
from gapcoref.store.upgrades import names_of

SHARD_BYTES, _RECORDS_A_SHARD = 64_000, 500
_SUFFIX, _VERSION, _FORMAT = ".chunk.gz", "gapcoref", "the output's format"
_SHOWN_AS = {
    "several": "several files",
    "output_format": _FORMAT,
    "precision": VARIABLE,
    "second_reading": switch.VARIABLE,
}

ResolvedShards = Generator[tuple[str, bytes], None, None]
Engine = Callable[["ResumableBatch"], ResolvedShards]
"""An engine resolves the shards that are left, in any order, and yields the name and results of each."""


class Shard(NamedTuple):
    name: str
    """The name holds a checksum of the records, so that no result is ever taken for another record's."""
    records: list[InputRecord]

    def resolve(self, options: JobOptions, resolver: Callable[[], Resolver]) -> tuple[str, bytes]:
        """The shard's output and rejects are packed as gzipped JSON, which every later release must read."""
        rejects: list[Reject] = []
        with warnings.catch_warnings(record=True) as caught:  # A worker may have no terminal.
            warnings.simplefilter("always", GapcorefWarning)
            parts = [
                (source, line, data.decode("utf-8", "surrogateescape"))
                for source, line, data in resolve_records(self.records, options, resolver, rejects.append)
            ]
        precision = resolver().precision if parts else None
        saved = {"answers": parts, "rejects": rejects, "precision": precision, "is_rendered": True}
        saved["warnings"] = [str(own.message) for own in caught if own.category is GapcorefWarning]
        return self.name, gzip.compress(json.dumps(saved).encode(), 6)


def shards_of(records: Iterable[InputRecord]) -> Iterator[Shard]:
    def content(record: InputRecord) -> bytes:
        return record.raw or ascii(record.value).encode()

    least = SHARD_BYTES // _RECORDS_A_SHARD
    for number, group in enumerate(groups_of(records, SHARD_BYTES, lambda r: max(least, len(content(r))))):
        checksum = hashlib.sha256()
        for record in group:
            checksum.update(ascii((record.source, record.line)).encode() + content(record))
        yield Shard(f"{number:08}-{checksum.hexdigest()[:16]}", group)


def progress_folder(out: Path) -> Path:
    return out.with_name(f".{out.name}.progress")


class ResumableBatch:
    """Finished shards stay in a hidden folder beside the output, until the output is written."""

    def __init__(self, job: Job):
        assert job.out
        self.job, self._recipe = job, _recipe_of(job)
        self._folder = ResumableFolder(progress_folder(job.out), "job.json", (f"*{_SUFFIX}",), job.out)
        self._record_counts: dict[str, int] = {}
        self.left: set[str] = set()
        self._precision: str | None = None

    def __str__(self) -> str:
        return f"{self._records_done():,} of {sum(self._record_counts.values()):,} records are done"

    @contextmanager
    def begun(self, *, restart: bool) -> Iterator[Self]:
        """The folder is locked and checked against this job, and is deleted if the block ends well."""
        folder, options = self._folder, self.job.options
        with folder.locked(temporary=True):
            stored = folder.stored_recipe() if folder.saved_work() and not restart else self._recipe
            ignored = [_VERSION]
            if options.output_format in VIEWS:  # Releases up to 0.2.0 recorded the format of a view as JSON.
                ignored.append(_FORMAT)
            if "--every" not in stored and stored.get("--threshold") == 0.5 and options.threshold is None:
                ignored.append("--threshold")  # That was their default, whatever the model.
            defaults = _settings(JobOptions(options.model))
            replaced = folder.begin(self._recipe, restart=restart, defaults=defaults, ignored=ignored)
            if replaced or stored.get(_VERSION) != __version__:
                changed = options.model if replaced else "gapcoref"
                warn(
                    f"{folder.out} was begun with an earlier {changed}. The records that are done stay as "
                    f"they are, and the rest come from the newer {changed}; --restart resolves them all again"
                )
            remove_partials(folder.out.resolve().parent, of=folder.out.resolve().name)
            yield self
            folder.discard()

    def parts(
        self, records: Iterable[InputRecord], engine: Engine, reject: Callable[[Reject], None]
    ) -> Iterator[OutputPart]:
        """The shards that are left are resolved, and then all the saved parts are yielded in order."""
        for name, group in shards_of(records):
            self._record_counts[name] = len(group)
            for record in group:
                if isinstance(record.value, InputError):  # A spoilt input fails now, not after hours of work.
                    reject_of(record, record.value, self.job.options)
        self.left = {name for name in self._record_counts if not self._is_saved(name)}
        if self._records_done():
            log.info("Resuming: %s", self)
        if self.left:
            self._resolve_rest(engine)
        if not self.left:
            yield from with_progress(self._saved_parts(reject), "Writing")
        if (changes := differences(self._recipe, _recipe_of(self.job))) or self.left:
            raise GapcorefError(
                f"the input or the model changed while the batch ran:\n{changes or '  its records'}\n"
                "Put it back and run the command again, or use --restart."
            )

    def shards_left(self) -> Iterator[Shard]:
        """The input is read again, without repeating the first reading's warnings."""
        shards = shards_of(read_records(self.job.inputs, self.job.options))
        while True:
            with warnings.catch_warnings(action="ignore", category=GapcorefWarning):
                shard = next((shard for shard in shards if shard.name in self.left), None)
            if shard is None:
                return
            yield shard

    def _resolve_rest(self, engine: Engine) -> None:
        total, rejected = sum(self._record_counts.values()), 0
        bar = progress_bar("Resolving", total, unit="text", initial=self._records_done())
        try:
            with bar, closing(engine(self)) as resolved:
                for name, packed in resolved:
                    saved = self._unpack(packed)
                    for message in saved["warnings"]:
                        warn(message)
                    if rejected := rejected + len(saved["rejects"]):
                        bar.set_postfix(rejected=rejected, refresh=False)
                    with atomic_path(self._path(name)) as path:
                        path.write_bytes(packed)
                    self.left.discard(name)
                    bar.update(self._record_counts[name])
        except KeyboardInterrupt:
            log.warning("Stopped: %s. The same command resumes from there.", self)
            raise

    def _saved_parts(self, reject: Callable[[Reject], None]) -> Iterator[OutputPart]:
        for name in self._record_counts:
            saved = self._unpack(self._path(name).read_bytes())
            is_old = self.job.options.output_format in VIEWS and "is_rendered" not in saved
            for source, line, data in saved["answers"]:
                part = OutputPart(source, line, data.encode("utf-8", "surrogateescape"))
                yield rendered_from_json(part, self.job.options) if is_old else part
            for fields in saved["rejects"]:
                reject(Reject(*fields))

    def _is_saved(self, name: str) -> bool:
        try:
            self._unpack(self._path(name).read_bytes())
        except FileNotFoundError:
            return False
        except (gzip.BadGzipFile, EOFError, zlib.error, ValueError):
            warn(f"{self._path(name)} is damaged; its records are resolved again")
            return False
        return True

    def _unpack(self, packed: bytes) -> dict[str, Any]:
        """A second precision is refused; it can arise because the default depends on having a GPU."""
        saved = json.loads(gzip.decompress(packed))
        precision = saved["precision"]
        self._precision = self._precision or precision
        if precision not in (None, self._precision):
            raise GapcorefError(
                f"the batch was begun in {self._precision}, and the encoder now runs in {precision}. "
                "Resume with the same kind of machine, --engine and --workers, or use --restart."
            )
        return saved

    def _path(self, name: str) -> Path:
        return self._folder.path / (name + _SUFFIX)

    def _records_done(self) -> int:
        return sum(count for name, count in self._record_counts.items() if name not in self.left)


def software_of(model: str) -> dict[str, Any]:
    """A model is known by its manifest, which holds its weights' checksum, so it may move but not change."""
    return {_VERSION: __version__, "--model": _checksum(find_model(model) / MANIFEST)}


def _recipe_of(job: Job) -> Recipe:
    """A recipe lists what the saved shards depend on, under the names that the user knows."""
    software = software_of(job.options.model)
    shipped = names_of({job.options.model: software["--model"]})
    inputs = {f"input {path}": _checksum(path) for path in job.inputs}
    order = checksum_of(list(map(str, job.inputs)))
    return software | shipped | _settings(job.options) | inputs | {"the order of the inputs": order}


def _settings(options: JobOptions) -> dict[str, Any]:
    settings = {
        name: value for name, value in asdict(options).items() if name not in ("model", "output_name")
    }
    return {_SHOWN_AS.get(name, f"--{name.replace('_', '-')}"): value for name, value in settings.items()}


def _checksum(path: Path) -> str:
    try:
        with path.open("rb") as file:
            checksum = hashlib.file_digest(file, "sha256").hexdigest()[:16]
            return f"{file.tell():,} bytes, checksum {checksum}"
    except OSError:
        return "unreadable"
