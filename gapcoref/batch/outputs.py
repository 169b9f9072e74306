"""Where `resolve` writes its answers and its rejects. A file appears whole or not at all."""

import codecs
import gzip
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, BinaryIO

from gapcoref.batch.answers import Answer, Reject
from gapcoref.batch.records import suffix_of
from gapcoref.data_prep.atomic import atomic_path, reporting_full_disk
from gapcoref.data_prep.errors import InputError, require_extra, warn
from gapcoref.data_prep.formats.jsonlines import json_line
from gapcoref.data_prep.progress import progress_bar

_WARNINGS_SHOWN = 10


class Output:
    def __init__(self, out: Path | None, rejects: Path | None, *, as_json: bool | None):
        """An `out` of None or "-" is standard output. An `as_json` of None leaves the format to `out`."""
        self.file = file = None if out == Path("-") else out
        if file and file.is_dir():
            raise InputError("this is a folder; name a file to write", file)
        self.rejects = rejects or _default_rejects_path(file)
        if file and file.resolve() == self.rejects.resolve():
            raise InputError("--rejects and --out must be two files", file)
        self.suffix = suffix_of(file.name) if file else ""
        self._is_gzip = file is not None and file.suffix.lower() == ".gz"
        if self.suffix == ".parquet":
            require_extra("parquet", "writing Parquet", "pyarrow")
            if as_json is not None or self._is_gzip:
                raise InputError("a Parquet file goes with none of --json, --no-json and .gz", file)
        self.save: Callable[[Iterable[Answer], Any], None] = self._save_bytes
        self._as_json, self._is_terminal = as_json, out is None and sys.stdout.isatty()
        self._owns_rejects = bool(rejects or file)
        self._files = ExitStack()
        self._rejects_file: BinaryIO | None = None
        self._written = self._rejected = 0

    def format(self, *, prefer_json: bool) -> Any:
        """`prefer_json` decides for a pipe, and for a file whose name does not say."""
        if self.suffix == ".parquet":
            return "parquet"
        default_json = self.suffix in (".json", ".jsonl", ".ndjson") or (
            prefer_json and not self._is_terminal
        )
        if default_json if self._as_json is None else self._as_json:
            # JSON in ASCII is the same JSON, in whatever encoding the console reads it.
            return "json" if self.file or codecs.lookup(sys.stdout.encoding).name == "utf-8" else "ascii_json"
        return "terminal" if self._is_terminal else "text"

    def write(self, answers: Iterable[Answer], progress: str | None) -> None:
        """`answers` may call `reject` as they are drawn."""
        # The rejects take their place first, so an output is never there without them.
        with self._files:
            output: Any = self._opened(self.file) if self.file else sys.stdout.buffer
            if self._is_gzip:
                output = self._files.enter_context(gzip.GzipFile("", "wb", 6, output, mtime=0))
            with reporting_full_disk(self.file or "standard output"):
                self.save(self._counted(answers, progress), output)

    def reject(self, reject: Reject) -> None:
        """The file of rejects is made at the first."""
        if not self._rejected:
            try:
                self._rejects_file = self._opened(self.rejects)
            except InputError as error:
                warn(f"{error}; bad records are listed only here. --rejects names another file")
        self._rejected += 1
        if self._rejected <= _WARNINGS_SHOWN or not self._rejects_file:
            warn(str(InputError(reject.cause, reject.file, reject.line)))
        if self._rejects_file:
            with reporting_full_disk(self.rejects):
                self._rejects_file.write(json_line(reject._asdict()).encode())

    def finish(self) -> None:
        """Raises if there were rejects. If not, removes an earlier run's, which would mislead."""
        if count := self._rejected:
            where = f"; see {self.rejects}" if self._rejects_file else ""
            raise InputError(f"rejected {count:,} of {count + self._written:,} records{where}")
        if self._owns_rejects and self.rejects.is_file():
            with self.rejects.open("rb") as file:
                line = file.readline(10_000)
            if line.startswith(b'{"file": ') and b', "cause": ' in line:  # Any other file is the user's own.
                self.rejects.unlink()

    def _opened(self, path: Path) -> BinaryIO:
        return self._files.enter_context(self._files.enter_context(atomic_path(path)).open("wb"))

    def _counted(self, answers: Iterable[Answer], progress: str | None) -> Iterator[Answer]:
        with progress_bar(progress or "", None, unit="text") as bar:
            for answer in answers:
                yield answer
                self._written += 1
                if progress:
                    bar.update()

    def _save_bytes(self, answers: Iterable[Answer], output: Any) -> None:
        for answer in answers:
            output.write(answer.data)
            if not self._is_gzip:
                output.flush()


def _default_rejects_path(out: Path | None) -> Path:
    if out is None or (out.exists() and not out.is_file()):
        return Path("gapcoref.rejects.jsonl")
    return out.with_name(f"{Path(out.name.removesuffix('.gz')).stem}.rejects.jsonl")
