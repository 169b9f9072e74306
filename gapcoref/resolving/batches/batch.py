"""A batch from files to a file: resolved chunk by chunk, saved as it goes, and put together at the end."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from data_prep.errors import GapcorefError, InputError
from data_prep.progress import log, progress_bar
from gapcoref.resolving.answers import Answer, AnswerSource, reject_of
from gapcoref.resolving.batches.chunks import chunks_left, chunks_of, resolve_chunk, unpack
from gapcoref.resolving.batches.progress_folder import ProgressFolder
from gapcoref.resolving.batches.recipe import differences, recipe_of
from gapcoref.resolving.options import Options
from gapcoref.resolving.records import STANDARD_INPUT, Record
from gapcoref.resolving.rejects import Reject
from gapcoref.resolving.resolver import Resolver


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
            answers, rejects = unpack(folder.read(name))
            yield from answers
            for bad in rejects:
                reject(bad)
        if changes := differences(recipe, recipe_of(paths, options)):
            raise _changed(changes)

    with folder.claimed(recipe, restart=restart):
        sizes = {chunk.name: len(chunk.records) for chunk in chunks_of(_checked(records, options))}
        done = set(filter(folder.has, sizes))

        def save(name: str, packed: bytes) -> None:
            folder.save(name, packed)
            done.add(name)

        def share_done() -> str:
            return f"{sum(sizes.get(name, 0) for name in done):,} of {sum(sizes.values()):,} records are done"

        if done:
            log.info("Going on: %s", share_done())
        try:
            _run(engine, Work(paths, options, frozenset(done), len(sizes) - len(done)), sizes, save)
        except KeyboardInterrupt:
            log.warning("Stopped: %s. The same command goes on from there.", share_done())
            raise
        if done != sizes.keys():
            raise _changed(differences(recipe, recipe_of(paths, options)))
        yield source


def _run(engine: Engine, work: Work, sizes: dict[str, int], save: Callable[[str, bytes], None]) -> None:
    if not work.chunks_left:
        return
    begun, rejected = sum(sizes[name] for name in work.done), 0
    with progress_bar("Resolving", sum(sizes.values()), unit="text", initial=begun) as bar:

        def save_and_show(name: str, packed: bytes) -> None:
            nonlocal rejected
            if name not in sizes:
                raise _changed("  the input's records are not those that were counted at the start")
            save(name, packed)
            if rejected := rejected + len(unpack(packed)[1]):
                bar.set_postfix(rejected=rejected, refresh=False)
            bar.update(sizes[name])

        engine(work, save_and_show)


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
