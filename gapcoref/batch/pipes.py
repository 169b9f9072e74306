"""A pipe's records are resolved in bursts, so that a program which waits for its answer gets it."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from queue import Empty, Queue

from gapcoref.batch.records import InputRecord

_RECORDS_AHEAD, _SECONDS_OF_SILENCE = 16, 0.02


def bursts(records: Iterable[InputRecord]) -> Iterator[Iterator[InputRecord]]:
    """A burst ends when no more input is waiting. A thread reads ahead, since Windows cannot poll a pipe."""
    waiting = Queue[InputRecord | BaseException](_RECORDS_AHEAD)
    end: BaseException | None = None

    def read() -> None:
        try:
            for record in records:
                waiting.put(record)
            waiting.put(StopIteration())
        except BaseException as error:
            waiting.put(error)

    def burst(item: InputRecord | BaseException) -> Iterator[InputRecord]:
        nonlocal end
        with suppress(Empty):
            while isinstance(item, InputRecord):
                yield item
                item = waiting.get(timeout=_SECONDS_OF_SILENCE)
            end = item

    threading.Thread(target=read, daemon=True).start()
    while end is None:
        with suppress(Empty):  # On Windows, Ctrl-C is seen only between two waits.
            yield burst(waiting.get(timeout=1))
    if not isinstance(end, StopIteration):
        raise end
