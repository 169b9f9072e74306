"""Where `resolve` writes its answers and its rejects. A file appears whole or not at all."""

import gzip
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from gapcoref.batch.answers import Answer, AnswerSource
from gapcoref.batch.options import Options
from gapcoref.batch.rejects import Rejects
from gapcoref.data_prep.atomic import atomic_path
from gapcoref.data_prep.progress import progress_bar


class Output:
    def __init__(self, file: Path | None, rejects: Path, inputs: Sequence[Path], options: Options):
        """A `file` of None is standard output."""
        self._file, self._rejects, self._written = file, rejects, 0
        self._save = _save_bytes
        self.complaint: str | None = None
        """Set by `write` if any record was rejected."""
        if file and options.output_format == "parquet":
            from gapcoref.batch.parquet_writing import ParquetOutput

            self._save = ParquetOutput(inputs, options, scratch=file.resolve().parent).save

    def write(self, source: AnswerSource, progress: str | None) -> None:
        # The rejects take their place first, so an output is never there without them.
        with ExitStack() as files:
            output: Any = sys.stdout.buffer
            if self._file:
                output = files.enter_context(files.enter_context(atomic_path(self._file)).open("wb"))
                if self._file.suffix.lower() == ".gz":
                    output = files.enter_context(gzip.GzipFile("", "wb", 6, output, mtime=0))
            rejects = Rejects(self._rejects, files)
            self._save(self._counted(source(rejects.add), progress), output)
        self.complaint = rejects.summary(self._written) if rejects.count else None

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
