"""The work of `gapcoref resolve`: records in, results out."""

import codecs
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

from gapcoref.batch.answers import ARGUMENT, Options, answers_to
from gapcoref.batch.outputs import Output, default_rejects_path, holds_rejects
from gapcoref.batch.records import Record, list_files, suffix_of
from gapcoref.batch.resuming import Engine, can_be_read_again, in_this_process, resolved_batch
from gapcoref.data_prep.errors import InputError, require_extra, warn
from gapcoref.resolving.resolver import load
from gapcoref.store.manifest import read_manifest


@dataclass(frozen=True)
class ResolveJob:
    options: Options
    out: Path | None
    rejects: Path | None
    as_json: bool | None
    """None leaves it to where the output goes."""
    restart: bool = False
    engine: Engine | None = None
    """None works in this process."""

    def run(self, given: str | Sequence[Path]) -> None:
        read_manifest(self.options.model)
        self._check_outputs()
        options = replace(self.options, output_format="parquet") if self._writes_parquet else self.options
        if isinstance(given, str):
            paths, records = [], iter([Record(ARGUMENT, None, given)])
        else:
            paths = list_files(given, filter(None, (self._file, self._rejects_path)))
            options = replace(options, several=len(given) > 1 or given[0].is_dir())
            records = _warning_of_replaced(options.records(paths), options)
        can_resume = self._file is not None and bool(paths) and can_be_read_again([*paths, self._file])
        if self.engine and not can_resume:
            raise InputError("--engine ray reads and writes files, not pipes: give -i FILE and -o FILE")
        output = Output(self._file, self._rejects_path, paths, options)
        first = list(islice(records, 1))
        is_batch = not first or options.is_batch(first[0])
        options = replace(options, output_format=self._output_format(is_batch))
        resolver = cache(lambda: load(options.model, **options.for_load))
        records = chain(first, records)
        if self._file and can_resume and (is_batch or self.engine):
            engine = self.engine or in_this_process(resolver)
            with resolved_batch(records, paths, options, self._file, engine, restart=self.restart) as source:
                rejected = output.write(source, "Writing")
        else:
            shown = "Resolving" if is_batch and options.output_format != "terminal" else None
            rejected = output.write(partial(answers_to, records, options, resolver), shown)
        if rejected:
            raise InputError(rejected)
        if (self.rejects or self._file) and holds_rejects(self._rejects_path):
            self._rejects_path.unlink()

    @property
    def _file(self) -> Path | None:
        return None if self.out == Path("-") else self.out

    @property
    def _rejects_path(self) -> Path:
        return self.rejects or default_rejects_path(self._file)

    @property
    def _writes_parquet(self) -> bool:
        return self.out is not None and suffix_of(self.out.name) == ".parquet"

    def _check_outputs(self) -> None:
        if self._file and self._file.is_dir():
            raise InputError("this is a folder; name a file to write", self._file)
        if self._file and self._file.resolve() == self._rejects_path.resolve():
            raise InputError("--rejects and --out must be two files", self._file)
        if self._file and self._writes_parquet:
            require_extra("parquet", "writing Parquet", "pyarrow")
            if self.as_json is not None or self._file.suffix.lower() == ".gz":
                raise InputError("a Parquet file goes with none of --json, --no-json and .gz", self._file)

    def _output_format(self, is_batch: bool) -> Any:
        if self._writes_parquet:
            return "parquet"
        terminal = self.out is None and sys.stdout.isatty()
        named_json = self.out is not None and suffix_of(self.out.name) in (".json", ".jsonl", ".ndjson")
        default_json = named_json or (not terminal and (is_batch or not self.options.rewrite))
        if default_json if self.as_json is None else self.as_json:
            # JSON in ASCII is the same JSON, in whatever encoding the console reads it.
            return (
                "json" if self._file or codecs.lookup(sys.stdout.encoding).name == "utf-8" else "ascii_json"
            )
        return "terminal" if terminal else "text"


def _warning_of_replaced(records: Iterable[Record], options: Options) -> Iterator[Record]:
    replaced = options.replaced_fields
    for record in records:
        for name in sorted(replaced & record.value.keys()) if isinstance(record.value, dict) else ():
            warn(f'{record.source}, line {record.line}: the output replaces the field "{name}"')
            replaced.remove(name)
        yield record
