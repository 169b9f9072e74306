"""The output's suffix chooses a format, and each format has a module here that writes it."""

import codecs
import gzip
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from gapcoref.batch.options import Job, JobOptions
from gapcoref.batch.records import InputRecord
from gapcoref.data_prep.utilities.atomic import atomic_path
from gapcoref.data_prep.utilities.errors import InputError, require_extra
from gapcoref.data_prep.utilities.text_files import suffix_of
from gapcoref.resolving.results import Resolution

SUFFIXES = {
    "json": (".json", ".jsonl", ".ndjson"),
    "parquet": (".parquet",),
    "csv": (".csv",),
    "html": (".html", ".htm"),
    "corpus": (".conll", "_conll", ".conllu", ".brat", ".ann"),
    "unwritable": (
        *(".tsv", ".xlsx", ".xls", ".ods", ".xml", ".xmi", ".yaml", ".yml", ".conllua", ".pdf", ".docx"),
        *(".doc", ".odt", ".rtf", ".arrow", ".feather", ".avro", ".pkl", ".pickle", ".spacy", ".db"),
        *(".sqlite", ".zip", ".tar", ".tgz", ".bz2", ".xz", ".zst"),
    ),
}
"""Any other suffix, such as .out, gets JSON or text."""
VIEWS = ("csv", "html", "corpus")
"""These formats show the clusters, and have no place for rewritten text."""


class OutputPart(NamedTuple):
    """A record becomes these bytes: a line of JSON, some rows of a table, or a section of a page."""

    source: str
    line: int | None
    data: bytes


class ResultWriter(Protocol):
    def render(self, record: InputRecord, result: Resolution, options: JobOptions) -> bytes:
        """One result becomes bytes, which a worker can send and a stopped batch can keep."""

    def write(self, parts: Iterable[OutputPart], job: Job) -> None:
        """The parts are joined into the output. A bad output is refused before the first is drawn."""


def writer_of(output_format: str) -> ResultWriter:
    """A writer is imported only when it is used, because pyarrow is optional and Jinja is slow to load."""
    return import_module(f"{__name__}.{output_format if output_format in (*VIEWS, 'parquet') else 'text'}")


def format_named_by(out: Path | None) -> str:
    name = out.name.lower().removesuffix(".gz") if out else ""
    return next((key for key, suffixes in SUFFIXES.items() if name.endswith(suffixes)), "")


def choose_format(job: Job, as_json: bool | None, *, is_batch: bool, is_terminal: bool) -> str:
    """The suffix and the flags choose the format, and an output that could not be written is refused."""
    options, named = job.options, format_named_by(job.out)
    suffix = suffix_of(job.out.name) if job.out else ""
    listed = [f"--{name}" for name in ("characters", "quotes") if getattr(options, name)]
    if listed and named == "corpus":
        raise InputError(f"{suffix} does not go with {listed[0]}; write .csv, .jsonl or text", job.out)
    if listed[1:] and named == "csv":
        raise InputError("a table holds either --characters or --quotes; write one file for each", job.out)
    is_one_rewrite = options.rewrite and not (is_batch or options.chunks or listed)
    # Rewriting keeps a file's markup, so a page stays a page.
    is_a_copy = is_one_rewrite and any(suffix_of(path.name) == suffix for path in job.inputs)
    if named == "unwritable" and not is_a_copy:
        known = ".jsonl, .parquet, .csv, .html, .conll, .conllu, a folder NAME.brat, or text"
        raise InputError(f"resolve cannot write {suffix}; it writes {known}", job.out)
    if named == "corpus" or (named in VIEWS and not is_a_copy):
        if options.chunks:
            raise InputError(f"{suffix} cannot hold chunks; write .jsonl, .parquet or text", job.out)
        if options.rewrite or as_json is not None:
            raise InputError(f"{suffix} goes with none of --rewrite, --json and --no-json", job.out)
        if suffix == ".ann" and is_batch:
            raise InputError("a .ann file holds one text; for a batch, name a folder NAME.brat", job.out)
        return named
    if named == "parquet":
        require_extra("parquet", "writing Parquet", "pyarrow")
        if as_json is not None or is_gzip(job.out):
            raise InputError("a Parquet file goes with none of --json, --no-json and .gz", job.out)
        return named
    if as_json is None:
        as_json = named == "json" or not (is_one_rewrite or is_terminal)
    if not as_json and listed and (options.rewrite or options.chunks):
        raise InputError(f"{listed[0]} goes with --rewrite and --chunks only in JSON; add --json")
    if not as_json:
        return "terminal" if is_terminal else "text"
    # JSON in ASCII is the same JSON, in whatever encoding the console reads it.
    return "json" if job.out or codecs.lookup(sys.stdout.encoding).name == "utf-8" else "ascii_json"


def is_gzip(out: Path | None) -> bool:
    return out is not None and out.suffix.lower() == ".gz"


@contextmanager
def output_stream(out: Path | None) -> Iterator[Any]:
    """A file appears whole or not at all, and is gzipped if it is named .gz."""
    if out is None:
        yield sys.stdout.buffer
        return
    with (
        atomic_path(out) as partial,
        partial.open("wb") as file,
        gzip.GzipFile("", "wb", 6, file, mtime=0) if is_gzip(out) else nullcontext(file) as stream,
    ):
        yield stream
