"""`run_job` reads records, resolves them, and hands the results to the output's writer."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import cache, partial
from itertools import chain, islice
from pathlib import Path

from gapcoref.batch.options import Job, JobOptions
from gapcoref.batch.records import ARGUMENT, STANDARD_INPUT, InputRecord, list_files, read_records
from gapcoref.batch.rejects import RejectsFile
from gapcoref.batch.rendering import resolve_records, with_progress
from gapcoref.batch.resuming import Engine, ResumableBatch, in_this_process
from gapcoref.batch.writers import choose_format, format_named_by, writer_of
from gapcoref.data_prep.utilities.errors import InputError, warn
from gapcoref.resolving.resolver import load


def run_job(
    given: str | Sequence[Path],
    out: Path | None,
    options: JobOptions,
    *,
    rejects_path: Path | None,
    as_json: bool | None,
    restart: bool,
    engine: Engine | None,
) -> None:
    """A text, or some files and folders, is resolved by the `engine`'s workers or else in this process."""
    is_terminal = out is None and sys.stdout.isatty()
    out = None if out == Path("-") else out
    rejects = RejectsFile(rejects_path, out)
    options = replace(options, output_format=format_named_by(out))  # For Parquet, fewer columns are read.
    if isinstance(given, str):
        inputs, records = [], iter([InputRecord(ARGUMENT, None, given)])
    else:
        inputs = list_files(given, filter(None, (out, rejects.path)))
        options = replace(options, several=len(given) > 1 or given[0].is_dir())
        records = _warning_of_replaced_fields(read_records(inputs, options), options)
    can_resume = out and inputs and not any(map(_is_pipe_or_device, [*inputs, out]))
    if engine and not can_resume:
        raise InputError("workers read and write files, not pipes: give -i FILE and -o FILE")

    first = list(islice(records, 1))
    records, is_batch = chain(first, records), not first or first[0].is_in_batch(options)
    output_format = choose_format(
        Job(inputs, out, options), as_json, is_batch=is_batch, is_terminal=is_terminal
    )
    job = Job(inputs, out, options := replace(options, output_format=output_format))
    resolver = cache(lambda: load(options.model, **options.for_load))
    with ExitStack() as stack:
        if can_resume and (is_batch or engine):
            batch = stack.enter_context(ResumableBatch(job).begun(restart=restart))
            parts = batch.parts(records, engine or partial(in_this_process, resolver), rejects.add)
        else:
            parts = resolve_records(records, options, resolver, rejects.add)
            if is_batch and output_format != "terminal":
                parts = with_progress(parts, "Resolving")
        writer_of(output_format).write(stack.enter_context(closing(rejects.open_during(parts))), job)
    rejects.report()


def _is_pipe_or_device(path: Path) -> bool:
    return path == STANDARD_INPUT or (path.exists() and not path.is_file())


def _warning_of_replaced_fields(records: Iterable[InputRecord], options: JobOptions) -> Iterator[InputRecord]:
    replaced = options.replaced_fields
    for record in records:
        for name in sorted(replaced & record.value.keys()) if isinstance(record.value, dict) else ():
            warn(f'{record.source}, line {record.line}: the output replaces the field "{name}"')
            replaced.remove(name)
        yield record
