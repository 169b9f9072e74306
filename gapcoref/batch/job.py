"""The work of `gapcoref resolve`: records in, results out."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

from gapcoref.batch.answers import ARGUMENT, Answer, Options, answers_to
from gapcoref.batch.csv_writing import save_csv
from gapcoref.batch.outputs import Output
from gapcoref.batch.records import STANDARD_INPUT, Record, list_files
from gapcoref.batch.resuming import Engine, ResumableBatch, in_this_process
from gapcoref.data_prep.errors import InputError, warn
from gapcoref.resolving.resolver import load


def run_job(
    given: str | Sequence[Path], options: Options, output: Output, *, restart: bool, engine: Engine | None
) -> None:
    """`given` is a text, or files and folders. An `engine` of None works in this process."""
    if output.suffix == ".parquet":  # Known now, as it decides which columns are read.
        options = replace(options, output_format="parquet")
    if isinstance(given, str):
        paths, records = [], iter([Record(ARGUMENT, None, given)])
    else:
        paths = list_files(given, filter(None, (output.file, output.rejects)))
        options = replace(options, several=len(given) > 1 or given[0].is_dir())
        records = _warning_of_replaced(options.records(paths), options)
    can_resume = output.file and paths and not any(map(_is_pipe_or_device, [*paths, output.file]))
    if engine and not can_resume:
        raise InputError("--engine ray reads and writes files, not pipes: give -i FILE and -o FILE")
    if output.file and options.output_format == "parquet":
        from gapcoref.batch.parquet_writing import ParquetOutput

        output.save = ParquetOutput(paths, options, scratch=output.file.resolve().parent).save
    first = list(islice(records, 1))
    is_batch = not first or options.is_batch(first[0])
    output.check_format(paths, rewrite=options.rewrite, is_batch=is_batch, chunks=bool(options.chunks))
    prefer_json = is_batch or not options.rewrite or bool(options.chunks)
    options = replace(options, output_format=output.format(prefer_json=prefer_json))
    if output.is_view:
        output.save = _view_writer(output, options)
    resolver = cache(lambda: load(options.model, **options.for_load))
    records = chain(first, records)
    if output.file and can_resume and (is_batch or engine):
        batch = ResumableBatch(paths, options, output.file)
        batch.run(records, engine or partial(in_this_process, resolver), output, restart=restart)
    else:
        shown = "Resolving" if is_batch and options.output_format != "terminal" else None
        output.write(answers_to(records, options, resolver, output.reject), shown)
    output.finish()


def _view_writer(output: Output, options: Options) -> Callable[[Iterable[Answer], Any], None]:
    if output.suffix == ".csv":
        return partial(save_csv, options)
    from gapcoref.batch.html_writing import save_html

    return partial(save_html, options, output.file.stem if output.file else "")


def _is_pipe_or_device(path: Path) -> bool:
    return path == STANDARD_INPUT or (path.exists() and not path.is_file())


def _warning_of_replaced(records: Iterable[Record], options: Options) -> Iterator[Record]:
    replaced = options.replaced_fields
    for record in records:
        for name in sorted(replaced & record.value.keys()) if isinstance(record.value, dict) else ():
            warn(f'{record.source}, line {record.line}: the output replaces the field "{name}"')
            replaced.remove(name)
        yield record
