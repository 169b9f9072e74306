"""Where `resolve` writes its answers and its rejects. A file appears whole or not at all."""

import codecs
import gzip
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, BinaryIO

from gapcoref.batch.answers import Answer, Reject
from gapcoref.data_prep.atomic import atomic_path, reporting_full_disk
from gapcoref.data_prep.errors import InputError, require_extra, warn
from gapcoref.data_prep.formats.jsonlines import json_line
from gapcoref.data_prep.progress import progress_bar
from gapcoref.data_prep.text_files import suffix_of

_WARNINGS_SHOWN = 10
_BRAT = (".brat", ".ann")
_CORPUS = (".conll", ".conllu", *_BRAT)
_VIEWS = (".csv", ".html", ".htm")
_UNWRITABLE = {
    *(".tsv", ".xlsx", ".xls", ".ods", ".xml", ".xmi", ".yaml", ".yml", ".conllua"),
    *(".pdf", ".docx", ".doc", ".odt", ".rtf", ".arrow", ".feather", ".avro", ".pkl", ".pickle", ".spacy"),
    *(".db", ".sqlite", ".zip", ".tar", ".tgz", ".bz2", ".xz", ".zst"),
}
"""Any other suffix, such as .out, gets JSON or text."""


class Output:
    def __init__(self, out: Path | None, rejects: Path | None, *, as_json: bool | None):
        """An `out` of None or "-" is standard output. An `as_json` of None leaves the format to `out`."""
        self.file = file = None if out == Path("-") else out
        self.suffix = suffix_of(file.name) if file else ""
        if file and file.name.lower().removesuffix(".gz").endswith("_conll"):
            self.suffix = ".conll"
        if file and self.suffix in _BRAT:
            from gapcoref.data_prep.writing import check_output

            check_output(file, "documents")
        elif file and file.is_dir():
            raise InputError("this is a folder; name a file to write", file)
        self.rejects = rejects or _default_rejects_path(file)
        if file and file.resolve() == self.rejects.resolve():
            raise InputError("--rejects and --out must be two files", file)
        self._is_gzip = file is not None and file.suffix.lower() == ".gz"
        if self.suffix == ".parquet":
            require_extra("parquet", "writing Parquet", "pyarrow")
            if as_json is not None or self._is_gzip:
                raise InputError("a Parquet file goes with none of --json, --no-json and .gz", file)
        self.save: Callable[[Iterable[Answer], Any], None] = self._save_bytes
        self.is_view = False
        """A table or a page of the results."""
        self._as_json, self._is_terminal = as_json, out is None and sys.stdout.isatty()
        self._owns_rejects = bool(rejects or file)
        self._files = ExitStack()
        self._rejects_file: BinaryIO | None = None
        self._written = self._rejected = 0

    def check_format(self, inputs: Iterable[Path], *, rewrite: bool, is_batch: bool, chunks: bool) -> None:
        """Refuses a suffix that names another format than would be written."""
        if chunks and self.suffix in (*_CORPUS, *_VIEWS, *_UNWRITABLE):
            raise InputError(f"{self.suffix} cannot hold chunks; write .jsonl, .parquet or text", self.file)
        # Rewriting keeps a file's markup, so a page stays a page.
        is_a_copy = rewrite and not is_batch and any(suffix_of(path.name) == self.suffix for path in inputs)
        self.is_view = self.suffix in _VIEWS and not is_a_copy
        if (self.suffix in _CORPUS or self.is_view) and (rewrite or self._as_json is not None):
            raise InputError(f"{self.suffix} goes with none of --rewrite, --json and --no-json", self.file)
        if self.suffix == ".ann" and is_batch:
            raise InputError("a .ann file holds one text; for a batch, name a folder NAME.brat", self.file)
        if self.suffix in _UNWRITABLE and not is_a_copy:
            raise InputError(
                f"resolve cannot write {self.suffix}; it writes .jsonl, .parquet, .csv, .html, "
                ".conll, .conllu, a folder NAME.brat, or text",
                self.file,
            )

    def format(self, *, prefer_json: bool) -> Any:
        """`prefer_json` decides for a pipe, and for a file whose name does not say."""
        if self.suffix == ".parquet":
            return "parquet"
        if self.suffix in _CORPUS or self.is_view:
            return "json"  # Until the batch is whole.
        default_json = self.suffix in (".json", ".jsonl", ".ndjson") or (
            prefer_json and not self._is_terminal
        )
        if default_json if self._as_json is None else self._as_json:
            # JSON in ASCII is the same JSON, in whatever encoding the console reads it.
            return "json" if self.file or codecs.lookup(sys.stdout.encoding).name == "utf-8" else "ascii_json"
        return "terminal" if self._is_terminal else "text"

    def write(self, answers: Iterable[Answer], progress: str | None) -> None:
        """`answers` may call `reject` as they are drawn."""
        if self.file and self.suffix in _CORPUS:
            self._write_corpus(self.file, self._counted(answers, progress))
        else:
            self._write_stream(self._counted(answers, progress))

    def _write_corpus(self, file: Path, answers: Iterable[Answer]) -> None:
        from gapcoref.batch.corpus_writing import documents_of
        from gapcoref.data_prep.writing import encode_documents, write_documents

        with self._files:
            documents = documents_of(answers)
        if self.suffix in _BRAT:
            write_documents(file, documents)
        else:
            data = encode_documents(file.with_suffix("") if self._is_gzip else file, documents)
            self._write_stream([Answer("", None, data)])

    def _write_stream(self, answers: Iterable[Answer]) -> None:
        # The rejects take their place first, so an output is never there without them.
        with self._files:
            output: Any = self._opened(self.file) if self.file else sys.stdout.buffer
            if self._is_gzip:
                output = self._files.enter_context(gzip.GzipFile("", "wb", 6, output, mtime=0))
            with reporting_full_disk(self.file or "standard output"):
                self.save(answers, output)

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
