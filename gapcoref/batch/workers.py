"""Workers resolve a batch's shards, each with one core and its own copy of the model."""

import multiprocessing
import os
import platform
import signal
import threading
from collections import Counter
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, as_completed, wait
from concurrent.futures.process import BrokenProcessPool
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import joblib
import psutil

from e2e_coref.encoder.session import has_gpu
from e2e_coref.runtime import thread_count
from gapcoref.batch.options import JobOptions
from gapcoref.batch.resuming import ResolvedShards, ResumableBatch, Shard, software_of
from gapcoref.data_prep.utilities.errors import GapcorefError, ModelError
from gapcoref.data_prep.utilities.progress import log
from gapcoref.resolving.resolver import Resolver, load
from gapcoref.store.manifest import find_model, shipped_models
from gapcoref.store.resumable import differences

RETRIES = 3
"""A shard that kills every worker, say for want of memory, must not be tried for ever."""
WORK_IS_KEPT = "What is done is kept, and the same command resumes from there."
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "TF_NUM_INTRAOP_THREADS"), "1")
_BYTES_A_WORKER = 2 * 2**30
_MEMORY_LIMITS = (Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"))
_FEWEST_SHARDS = 8
"""With fewer, starting the workers and waiting for the last one cost more than they gain."""
_CORES_A_PROCESS = 4
"""About as many as one process can keep busy."""


def on_this_machine(resolver: Callable[[], Resolver], batch: ResumableBatch) -> ResolvedShards:
    """The default engine. Processes use the cores better than threads do, once there is work to share."""
    cores = thread_count()
    workers = _room_for(cores, _free_memory())
    if len(batch.left) < _FEWEST_SHARDS or workers < max(2, min(cores, _CORES_A_PROCESS)) or has_gpu():
        return (shard.resolve(batch.job.options, resolver) for shard in batch.shards_left())
    return in_processes(workers, batch)


def _room_for(cores: float, memory: float) -> int:
    return max(1, int(min(cores, memory / _BYTES_A_WORKER)))


def _free_memory() -> int:
    """Within a container's limit, which the machine's own count ignores."""
    limits = (path.read_text().strip() for path in _MEMORY_LIMITS if path.exists())
    return min([psutil.virtual_memory().available, *map(int, filter(str.isdecimal, limits))])


def in_processes(workers: int | None, batch: ResumableBatch) -> ResolvedShards:
    """A pool of processes resolves the shards, and is started again if one of them dies."""
    workers = worker_count(workers, batch, joblib.cpu_count(), _free_memory())
    os.environ.update(_ONE_THREAD)  # NumPy reads this as a worker starts.
    deaths = Counter[str]()  # By the first shard that was left.
    while max(deaths.values(), default=0) <= RETRIES:
        pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _end_with_the_command)
        submit: Callable[..., Future] = pool.submit
        try:
            yield from share_out(batch, workers, partial(submit, resolve_shard))
            return
        except BrokenProcessPool:
            deaths[min(batch.left)] += 1
            log.warning("A worker died.")
        finally:
            for process in multiprocessing.active_children():  # The pool would wait for unwanted shards.
                process.terminate()
            pool.shutdown()
    raise GapcorefError(
        f"workers keep dying, perhaps for want of memory; try fewer --workers.\n{WORK_IS_KEPT}"
    )


def worker_count(asked: int | None, batch: ResumableBatch, cores: float, memory: float) -> int:
    count = min(asked or _room_for(cores, memory), len(batch.left))
    log.info("Starting workers: %d", count)
    return count


def share_out(batch: ResumableBatch, workers: int, submit: Callable[..., Future]) -> ResolvedShards:
    """A shard is read only when a worker is free, because the input may be larger than memory."""
    options, running = batch.job.options, set()
    model = options.model if options.model in shipped_models() else str(find_model(options.model).resolve())
    # Workers have a core and no GPU, and their own environment must not choose for them.
    options = replace(options, model=model, precision=options.precision or "int8")
    software = tuple(software_of(model).items())
    for shard in batch.shards_left():
        running.add(submit(shard, options, software))
        if len(running) >= workers:
            done, running = wait(running, return_when=FIRST_COMPLETED)
            yield from (future.result() for future in done)
    yield from (future.result() for future in as_completed(running))


def resolve_shard(shard: Shard, options: JobOptions, software: tuple) -> tuple[str, bytes]:
    """This runs in a worker, whose gapcoref and model must be the command's."""
    return shard.resolve(options, partial(_load_once, options, software))


@cache
def _load_once(options: JobOptions, software: tuple) -> Resolver:
    os.environ.update(_ONE_THREAD)
    try:
        if changes := differences(dict(software), software_of(options.model)):
            raise ModelError(f"gapcoref or the model is not the command's:\n{changes}")
        return load(options.model, **options.for_load)
    except (GapcorefError, OSError) as error:
        raise ModelError(f"on the worker {platform.node()}: {error}") from error


def _end_with_the_command() -> None:
    """A worker leaves Ctrl-C to the command, and exits if the command is killed."""

    def watch() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
