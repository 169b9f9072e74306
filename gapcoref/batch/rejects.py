"""A batch sets its bad records aside in a rejects file, and resolves the rest."""

from collections.abc import Generator, Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO, NamedTuple, TypeVar

from gapcoref.batch.options import JobOptions
from gapcoref.batch.records import InputRecord
from gapcoref.data_prep.formats.jsonlines import json_line
from gapcoref.data_prep.utilities.atomic import atomic_path, reporting_full_disk
from gapcoref.data_prep.utilities.errors import InputError, warn

_WARNINGS_SHOWN = 10
_Part = TypeVar("_Part")


class Reject(NamedTuple):
    file: str
    line: int | None
    cause: str
    record: str | None


def reject_of(record: InputRecord, error: InputError, options: JobOptions) -> Reject:
    """A fault in one record becomes a reject, and a fault that spoils the whole input is raised."""
    if not (options.several or (record.line and error.path is None)):
        raise InputError(error.cause, record.source, record.line) from None
    given = record.raw.decode("utf-8", "backslashreplace") if record.line and record.raw else None
    return Reject(record.source, record.line, error.cause, given)


class RejectsFile:
    """The file is made only if a record is rejected."""

    def __init__(self, named: Path | None, out: Path | None, *, is_piped: bool):
        """What comes through a pipe may never have been on disk, so it is kept only in a `named` file."""
        self.path = named or (None if is_piped else _default_path(out))
        if out and self.path and out.resolve() == self.path.resolve():
            raise InputError("--rejects and --out must be two files", out)
        self._is_this_jobs = bool(named or out)
        self._stack = ExitStack()
        self._file: BinaryIO | None = None
        self._accepted = self._rejected = 0

    def add(self, reject: Reject) -> None:
        if self.path and not self._rejected:
            try:
                partial = self._stack.enter_context(atomic_path(self.path))
                self._file = self._stack.enter_context(partial.open("wb"))
            except InputError as error:
                warn(f"{error}; bad records are listed only here. --rejects names another file")
        self._rejected += 1
        if self._rejected <= _WARNINGS_SHOWN or not self._file:
            warn(str(InputError(reject.cause, reject.file, reject.line)))
        if self.path and self._file:
            with reporting_full_disk(self.path):
                self._file.write(json_line(reject._asdict()).encode())

    def open_during(self, parts: Iterable[_Part]) -> Generator[_Part, None, None]:
        """The file is finished after the last part, so the output never appears without it."""
        with self._stack:
            for part in parts:
                self._accepted += 1
                yield part

    def report(self) -> None:
        """Any reject makes the command fail. With none, an earlier run's file is removed."""
        if count := self._rejected:
            where = f"; see {self.path}" if self._file else ""
            raise InputError(f"rejected {count:,} of {count + self._accepted:,} records{where}")
        if self._is_this_jobs and self.path and self.path.is_file():
            with self.path.open("rb") as file:
                line = file.readline(10_000)
            if line.startswith(b'{"file": ') and b', "cause": ' in line:  # Any other file is the user's own.
                self.path.unlink()


def _default_path(out: Path | None) -> Path:
    if out is None or (out.exists() and not out.is_file()):
        return Path("gapcoref.rejects.jsonl")
    return out.with_name(f"{Path(out.name.removesuffix('.gz')).stem}.rejects.jsonl")
