"""`run_job` reads records, resolves them, and hands the results to the output's writer."""

import os
import sys
from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from functools import cache, partial
from itertools import chain, islice
from pathlib import Path
from stat import S_ISREG
from typing import TextIO

from gapcoref.batch.options import Job, JobOptions
from gapcoref.batch.pipes import bursts
from gapcoref.batch.records import ARGUMENT, STANDARD_INPUT, InputRecord, list_files, read_records
from gapcoref.batch.rejects import RejectsFile
from gapcoref.batch.rendering import resolve_records, with_progress
from gapcoref.batch.resuming import Engine, ResumableBatch, progress_folder
from gapcoref.batch.workers import on_this_machine
from gapcoref.batch.writers import choose_format, format_named_by, writer_of
from gapcoref.data_prep.formats.writing import check_apart
from gapcoref.data_prep.utilities.errors import InputError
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
    also_read: Sequence[Path] = (),
) -> None:
    """A text, or some files and folders, is resolved by the `engine`'s workers or else on this machine."""
    is_terminal = out is None and sys.stdout.isatty()
    out = None if out == Path("-") else out
    named = [] if isinstance(given, str) else given
    is_piped = any(_is_pipe_or_device(path) and not path.is_dir() for path in named)
    rejects = RejectsFile(rejects_path, out, is_piped=is_piped)
    # For Parquet, fewer columns are read.
    options = replace(options, output_format=format_named_by(out), output_name=out.name if out else "")
    # An earlier release may have begun a batch whose output lies among its inputs.
    if not (out and out.name and progress_folder(out).is_dir() and not out.exists()):
        for path in filter(None, (out, rejects_path)):
            check_apart(path, named)
    inputs = list_files(named, rejects.path)
    _refuse_overwriting([*inputs, *also_read], [out or sys.stdout, rejects.path])
    if isinstance(given, str):
        records = iter([InputRecord(ARGUMENT, None, given)])
    else:
        options = replace(options, several=len(given) > 1 or given[0].is_dir())
        records = read_records(inputs, options)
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
            parts = batch.parts(records, engine or partial(on_this_machine, resolver), rejects.add)
        else:
            groups = bursts(records) if is_piped and is_batch else [records]
            parts = (part for own in groups for part in resolve_records(own, options, resolver, rejects.add))
            if is_batch and output_format != "terminal":
                parts = with_progress(parts, "Resolving")
        writer_of(output_format).write(stack.enter_context(closing(rejects.open_during(parts))), job)
    rejects.report()


def _is_pipe_or_device(path: Path) -> bool:
    return path == STANDARD_INPUT or (path.exists() and not path.is_file())


def _refuse_overwriting(files: Sequence[Path], outputs: Sequence[Path | TextIO | None]) -> None:
    """A file that is read may also be reached by a link, or have been opened by the shell."""
    read = {_identity(sys.stdin if path == STANDARD_INPUT else path) for path in files} - {None}
    for written in outputs:
        if written and _identity(written) in read:
            name = written if isinstance(written, Path) else "standard output"
            raise InputError("this file is both read and written; name another output", name)


def _identity(file: Path | TextIO) -> tuple[int, int] | None:
    with suppress(OSError, ValueError, AttributeError):
        status = file.stat() if isinstance(file, Path) else os.fstat(file.fileno())
        return (status.st_dev, status.st_ino) if S_ISREG(status.st_mode) and status.st_ino else None
    return None
