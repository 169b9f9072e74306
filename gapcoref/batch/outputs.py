"""Where `resolve` writes its answers and its rejects. A file appears whole or not at all."""

import gzip
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, BinaryIO

from gapcoref.batch.answers import Answer, AnswerSource, Options, Reject
from gapcoref.data_prep.atomic import atomic_path, reporting_full_disk
from gapcoref.data_prep.errors import InputError, warn
from gapcoref.data_prep.formats.jsonlines import json_line
from gapcoref.data_prep.progress import progress_bar

_WARNINGS_SHOWN = 10


class Output:
    def __init__(self, file: Path | None, rejects: Path, inputs: Sequence[Path], options: Options):
        """A `file` of None is standard output."""
        self._file, self._rejects, self._written = file, rejects, 0
        self._save = _save_bytes
        if file and options.output_format == "parquet":
            from gapcoref.batch.parquet_writing import ParquetOutput

            self._save = ParquetOutput(inputs, options, scratch=file.resolve().parent).save

    def write(self, source: AnswerSource, progress: str | None) -> str | None:
        """Returns a summary of the rejects, if there are any."""
        # The rejects take their place first, so an output is never there without them.
        with ExitStack() as files:
            output: Any = sys.stdout.buffer
            if self._file:
                output = _opened(self._file, files)
                if self._file.suffix.lower() == ".gz":
                    output = files.enter_context(gzip.GzipFile("", "wb", 6, output, mtime=0))
            rejects = _Rejects(self._rejects, files)
            with reporting_full_disk(self._file or "standard output"):
                self._save(self._counted(source(rejects.add), progress), output)
        return rejects.summary(self._written) if rejects.count else None

    def _counted(self, answers: Iterable[Answer], progress: str | None) -> Iterator[Answer]:
        with progress_bar(progress or "", None, unit="text") as bar:
            for answer in answers:
                yield answer
                self._written += 1
                if progress:
                    bar.update()


def _save_bytes(answers: Iterable[Answer], output: Any) -> None:
    for answer in answers:
        output.write(answer.data)
        if not isinstance(output, gzip.GzipFile):
            output.flush()


def _opened(path: Path, files: ExitStack) -> BinaryIO:
    return files.enter_context(files.enter_context(atomic_path(path)).open("wb"))


class _Rejects:
    """Takes a batch's bad records. The file is made at the first, and is whole once `files` closes."""

    def __init__(self, path: Path, files: ExitStack):
        self.path, self.count = path, 0
        self._files = files
        self._file: BinaryIO | None = None

    def add(self, reject: Reject) -> None:
        if not self.count:
            try:
                self._file = _opened(self.path, self._files)
            except InputError as error:
                warn(f"{error}; bad records are listed only here. --rejects names another file")
        self.count += 1
        if self.count <= _WARNINGS_SHOWN or not self._file:
            warn(str(InputError(reject.cause, reject.file, reject.line)))
        if self._file:
            with reporting_full_disk(self.path):
                self._file.write(json_line(reject._asdict()).encode())

    def summary(self, accepted: int) -> str:
        where = f"; see {self.path}" if self._file else ""
        return f"rejected {self.count:,} of {self.count + accepted:,} records{where}"


def default_rejects_path(out: Path | None) -> Path:
    if out is None or (out.exists() and not out.is_file()):
        return Path("gapcoref.rejects.jsonl")
    return out.with_name(f"{Path(out.name.removesuffix('.gz')).stem}.rejects.jsonl")


def holds_rejects(path: Path) -> bool:
    """An earlier run's rejects would mislead after a clean one; any other file is the user's own."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        line = file.readline(10_000)
    return line.startswith(b'{"file": ') and b', "cause": ' in line
