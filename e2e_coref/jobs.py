"""Shares work among the cores, with one busy thread for each.

Helper threads serve all cores but one. The caller is the last: it does its own work, and runs the jobs that
no helper has begun when it needs their results. With a helper for every core, the caller would get only a
share of one, and it holds the steps that cannot be shared.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any, Generic, TypeVar

from e2e_coref.runtime import once_a_process, thread_count

_Item = TypeVar("_Item")
_Value = TypeVar("_Value")
_Other = TypeVar("_Other")


class _Helpers:
    def __init__(self) -> None:
        self.count = thread_count() - 1
        self.threads = ThreadPoolExecutor(max(1, self.count), "gapcoref")
        self.unfinished = set[Future[Any]]()


_helpers = once_a_process(_Helpers)


def backlog() -> int:
    """The jobs that are waiting or running."""
    return len(_helpers().unfinished)


class _Job:
    def __init__(self, call: Callable[[], Any]):
        self._unclaimed, self.future, helpers = [call], Future[Any](), _helpers()
        if helpers.count:
            helpers.unfinished.add(self.future)
            self.future.add_done_callback(helpers.unfinished.discard)
            with suppress(RuntimeError):  # Python takes no more once its main thread has ended.
                helpers.threads.submit(self.run)

    def run(self) -> None:
        """Does nothing if another thread came first."""
        try:
            call = self._unclaimed.pop()
        except IndexError:
            return
        try:
            self.future.set_result(call())
        except BaseException as error:
            self.future.set_exception(error)
            if not isinstance(error, Exception):  # Ctrl-C
                raise

    def cancel(self) -> None:
        with suppress(IndexError):
            self._unclaimed.pop()
            self.future.cancel()


class Pending(Generic[_Value]):
    """A value that `finish` makes from the results of some calls. The helpers begin on them at once."""

    def __init__(self, calls: Iterable[Callable[[], Any]], finish: Callable[[list[Any]], _Value]):
        self._jobs, self._finish = list(map(_Job, calls)), finish

    def then(self, function: Callable[[_Value], _Other]) -> "Pending[_Other]":
        """The same jobs, with one more step at the end."""
        later = Pending((), lambda results: function(self._finish(results)))
        later._jobs = self._jobs
        return later

    def result(self, meanwhile: "Pending[Any] | None" = None) -> _Value:
        """While helpers end the last jobs, this thread takes those of `meanwhile`."""
        try:
            for job in self._jobs:
                job.run()
                if job.future.done():
                    job.future.result()  # A failure ends it early.
            for job in meanwhile._jobs if meanwhile else ():
                if not all(own.future.done() for own in self._jobs):
                    job.run()
            return self._finish([job.future.result() for job in self._jobs])
        finally:
            self.cancel()

    def cancel(self) -> None:
        """Drops the jobs that have not begun."""
        for job in self._jobs:
            job.cancel()


def started(call: Callable[[], _Value]) -> Pending[_Value]:
    return Pending([call], lambda results: results[0])


def map_on_idle_cores(function: Callable[[_Item], _Value], items: Sequence[_Item]) -> list[_Value]:
    if len(items) == 1 or backlog() >= _helpers().count:
        return list(map(function, items))
    return Pending((partial(function, item) for item in items), list).result()


def one_ahead(
    start: Callable[[_Item], Pending[_Value]], items: Iterable[_Item]
) -> Iterator[tuple[_Item, _Value]]:
    """Each item with its value. The helpers make the next value while the caller uses this one."""
    begun: list[tuple[_Item, Pending[_Value]]] = []
    try:
        for item in items:
            begun.append((item, _failing_later(start, item)))
            if begun[1:] or not _helpers().count:
                ready, pending = begun.pop(0)
                yield ready, pending.result(meanwhile=begun[0][1] if begun else None)
        yield from ((last, pending.result()) for last, pending in begun)
    finally:
        for _, pending in begun:  # Ctrl-C should not wait for a value.
            pending.cancel()


def _failing_later(start: Callable[[_Item], Pending[_Value]], item: _Item) -> Pending[_Value]:
    """So that the values before a failure are still given."""
    try:
        return start(item)
    except Exception as error:
        failed = Future[_Value]()
        failed.set_exception(error)
        return Pending((), lambda _: failed.result())
