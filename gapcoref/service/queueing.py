"""Requests wait for the model in a bounded queue, and those that wait together share its batches."""

import asyncio
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import tee
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

_RETRY_SECONDS = 2


@dataclass(eq=False)
class Work:
    """One request's inputs for the model, and the way from their results to the parts of its answer."""

    run: Callable[[Iterable[Any]], Iterator[Any]]
    """It yields a result for each input. Requests share a batch if theirs are equal."""
    inputs: Sequence[Any]
    render: Callable[[int, Any], bytes]
    """It is given an input's index and its result."""
    answer: Future[list[bytes]] = field(default_factory=Future)


class WorkQueue:
    """One thread takes all that waits, so no request is held back to fill a batch."""

    def __init__(self, most_requests: int, most_bytes: int):
        self._most_requests, self._most_bytes = most_requests, most_bytes
        self.requests = self._bytes = 0
        self._waiting: list[Work] = []
        self._thread = ThreadPoolExecutor(1)
        self._worker: asyncio.Task[None] | None = None

    async def parts(self, size: int, prepare: Callable[[], Work]) -> list[bytes]:
        """Admits a request of `size` bytes and does its work. Cancelling this drops what is not begun."""
        if self.requests >= self._most_requests or self._bytes + size > self._most_bytes:
            raise HTTPException(503, "the queue is full; try again", {"Retry-After": str(_RETRY_SECONDS)})
        self.requests, self._bytes, work = self.requests + 1, self._bytes + size, None
        try:
            work = await run_in_threadpool(prepare)  # Bad input is refused here, and waits for no model.
            if not work.inputs:
                return []
            self._waiting.append(work)
            if self._worker is None or self._worker.done():
                self._worker = asyncio.create_task(self._empty())
            return await asyncio.wrap_future(work.answer)
        finally:
            self.requests, self._bytes = self.requests - 1, self._bytes - size
            self._waiting = [other for other in self._waiting if other is not work]

    async def _empty(self) -> None:
        while self._waiting:
            run = self._waiting[0].run
            batch = [work for work in self._waiting if work.run == run]
            self._waiting = [work for work in self._waiting if work.run != run]
            await asyncio.wrap_future(self._thread.submit(_answer, batch))


def _answer(batch: Sequence[Work]) -> None:
    """Each request is answered as soon as its last input is done."""
    parts: dict[Work, list[bytes]] = {work: [] for work in batch}
    for_model, for_parts = tee(
        (work, given) for work in batch for given in work.inputs if not work.answer.cancelled()
    )
    try:
        for result, (work, _) in zip(batch[0].run(given for _, given in for_model), for_parts, strict=True):
            parts[work].append(work.render(len(parts[work]), result))
            if len(parts[work]) == len(work.inputs) and work.answer.set_running_or_notify_cancel():
                work.answer.set_result(parts.pop(work))
    except Exception as error:
        for work in parts:
            if len(batch) > 1 and not work.answer.done():  # One request's fault must not fail the others.
                _answer([work])
            elif not work.answer.done() and work.answer.set_running_or_notify_cancel():
                work.answer.set_exception(error)
