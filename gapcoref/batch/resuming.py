"""A batch from files to a file: resolved chunk by chunk, saved as it goes, and put together at the end."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from gapcoref.batch.answers import Answer, AnswerSource, reject_of
from gapcoref.batch.chunks import chunks_left, chunks_of, resolve_chunk, unpack
from gapcoref.batch.options import Options
from gapcoref.batch.progress_folder import ProgressFolder, recipe_of
from gapcoref.batch.records import STANDARD_INPUT, Record
from gapcoref.batch.rejects import Reject
from gapcoref.data_prep.errors import GapcorefError, InputError
from gapcoref.data_prep.progress import log, progress_bar
from gapcoref.resolving.resolver import Resolver
from gapcoref.store.resumable import differences

_OTHER_RECORDS = "  the records are not those that were counted at the start"


class Work(NamedTuple):
    paths: Sequence[Path]
    options: Options
    done: frozenset[str]
    chunks_left: int


Engine = Callable[[Work, Callable[[str, bytes], None]], None]
"""Resolves the chunks that are not done, in any order, and hands on each one's name and results."""


def in_this_process(resolver: Callable[[], Resolver]) -> Engine:
    def run(work: Work, save: Callable[[str, bytes], None]) -> None:
        for chunk in chunks_left(work.paths, work.options, work.done):
            save(chunk.name, resolve_chunk(chunk, work.options, resolver))

    return run


def can_be_read_again(paths: Iterable[Path]) -> bool:
    """None is a pipe or a device."""
    return all(path != STANDARD_INPUT and (path.is_file() or not path.exists()) for path in paths)


@contextmanager
def resolved_batch(
    records: Iterable[Record],
    paths: Sequence[Path],
    options: Options,
    out: Path,
    engine: Engine,
    *,
    restart: bool,
) -> Iterator[AnswerSource]:
    """Resolves what an earlier run left. The saved work is deleted once the block has written `out`."""
    folder, recipe = ProgressFolder(out), recipe_of(paths, options)

    def source(reject: Callable[[Reject], None]) -> Iterator[Answer]:
        for name in sizes:
            answers, rejects, _ = unpack(folder.read(name))
            yield from answers
            for bad in rejects:
                reject(bad)
        if changes := differences(recipe, recipe_of(paths, options)):
            raise _changed(changes)

    with folder.claimed(recipe, restart=restart):
        sizes = {chunk.name: len(chunk.records) for chunk in chunks_of(_checked(records, options))}
        tally = _Tally(folder, sizes)
        if tally.done:
            log.info("Going on: %s", tally)
        try:
            tally.finish(engine, paths, options)
        except KeyboardInterrupt:
            log.warning("Stopped: %s. The same command goes on from there.", tally)
            raise
        yield source


class _Tally:
    """Which chunks are done, given the number of records in each."""

    def __init__(self, folder: ProgressFolder, sizes: dict[str, int]):
        self._folder, self._sizes, self._rejected = folder, sizes, 0
        self.done = set(filter(folder.has, sizes))
        self._precision = next(
            filter(None, (unpack(folder.read(name)).precision for name in self.done)), None
        )

    def __str__(self) -> str:
        return f"{self._records_done():,} of {sum(self._sizes.values()):,} records are done"

    def finish(self, engine: Engine, paths: Sequence[Path], options: Options) -> None:
        if left := len(self._sizes) - len(self.done):
            total = sum(self._sizes.values())
            with progress_bar("Resolving", total, unit="text", initial=self._records_done()) as bar:
                engine(Work(paths, options, frozenset(self.done), left), partial(self._save, bar))
        if self.done != self._sizes.keys():
            raise _changed(_OTHER_RECORDS)

    def _save(self, bar: Any, name: str, packed: bytes) -> None:
        if name not in self._sizes:
            raise _changed(_OTHER_RECORDS)
        _, rejects, precision = unpack(packed)
        # Left to itself, the precision depends on whether there is a GPU.
        self._precision = self._precision or precision
        if precision not in (None, self._precision):
            raise GapcorefError(
                f"the batch was begun in {self._precision}, and the encoder now runs in {precision}. "
                "Go on with the same kind of machine and --engine, or use --restart."
            )
        self._folder.save(name, packed)
        self.done.add(name)
        self._rejected += len(rejects)
        if self._rejected:
            bar.set_postfix(rejected=self._rejected, refresh=False)
        bar.update(self._sizes[name])

    def _records_done(self) -> int:
        return sum(self._sizes[name] for name in self.done)


def _checked(records: Iterable[Record], options: Options) -> Iterator[Record]:
    """A fault that spoils the whole input is met now, and not after hours of work."""
    for record in records:
        if isinstance(record.value, InputError):
            reject_of(record, record.value, options)
        yield record


def _changed(changes: str) -> GapcorefError:
    return GapcorefError(
        f"the input or the model changed while the batch ran:\n{changes}\n"
        "Put it back and run the command again, or use --restart."
    )
