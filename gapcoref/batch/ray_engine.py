"""Resolves a batch's chunks on Ray Data. Only the machine that runs the command touches its files."""

import logging
import os
import pickle
import platform
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import chdir, redirect_stdout
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from gapcoref.batch.chunks import chunks_left, resolve_chunk
from gapcoref.batch.options import Options
from gapcoref.batch.progress_folder import software_of
from gapcoref.batch.ray_cluster import connected
from gapcoref.batch.resuming import Work
from gapcoref.data_prep.errors import GapcorefError, ModelError
from gapcoref.data_prep.progress import log
from gapcoref.resolving.resolver import Resolver, load
from gapcoref.store.manifest import find_model, shipped_models
from gapcoref.store.resumable import differences

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS"), "1")
_BYTES_A_WORKER = 2 * 2**30
_RETRIES = 3
"""A chunk that kills every worker, say for want of memory, must not be tried for ever."""


@dataclass(frozen=True)
class RayEngine:
    address: str | None
    workers: int | None

    def __call__(self, work: Work, save: Callable[[str, bytes], None]) -> None:
        with redirect_stdout(sys.stderr), connected(self.address, self.workers):  # Ray prints its news.
            import ray

            workers = min(self.workers or _workers_that_fit(ray.cluster_resources()), work.chunks_left)
            log.info("Starting Ray workers: %d", workers)
            try:
                for batch in _results(work, workers).iter_batches(batch_size=None, batch_format="pyarrow"):
                    for row in batch.to_pylist():
                        if row["error"]:
                            raise GapcorefError(row["error"])
                        save(row["name"], row["packed"])
            except ray.exceptions.RayError as error:
                cause = str(getattr(error, "cause", None) or error).strip()
                raise GapcorefError(
                    f"Ray gave up: {cause}\nWhat is done is kept, and the same command goes on from there."
                ) from error


class Worker:
    """One process with one core, which loads the model once."""

    def __init__(self, options: Options, software: dict[str, Any]):
        os.environ.update(_ONE_THREAD)
        self._options, self._software, self._resolver = options, software, cache(self._load)

    def __call__(self, batch: Any) -> Any:
        import pyarrow as pa

        chunk, packed, error = pickle.loads(batch["chunk"][0].as_py()), b"", ""
        try:
            packed = resolve_chunk(chunk, self._options, self._resolver)
        except GapcorefError as failure:  # As data, or Ray would wrap it in a traceback.
            error = str(failure)
        return pa.table({"name": [chunk.name], "packed": [packed], "error": [error]})

    def _load(self) -> Resolver:
        options = self._options
        try:
            if changes := differences(self._software, software_of(options.model)):
                raise ModelError(f"gapcoref or the model is not the command's:\n{changes}")
            return load(options.model, **options.for_load)
        except (GapcorefError, OSError) as error:
            raise ModelError(f"on the worker {platform.node()}: {error}") from error


def _results(work: Work, workers: int) -> Any:
    import ray.data

    for handler in logging.getLogger("ray.data").handlers:
        if handler.name == "console":
            handler.setLevel(logging.CRITICAL)
    warnings.filterwarnings("ignore", "`ray_remote_args` is deprecated")  # The only way to limit retries.
    context = ray.data.DataContext.get_current()
    context.enable_progress_bars = context.print_on_execution_start = False
    context.issue_detectors_config.detectors = []  # They ask the dashboard.
    context.target_max_block_size = 1  # Each chunk is a task of its own, to share out and to retry.
    # Workers have a core and no GPU, and their own environment must not choose for them.
    options = replace(work.options, precision=work.options.precision or "int8")
    if options.model not in shipped_models():
        options = replace(options, model=str(find_model(options.model).resolve()))
    start: Any = ray.data.from_items([0])
    chunks = start.map_batches(
        _read,
        fn_args=(work, Path.cwd()),
        num_cpus=0,
        label_selector={"ray.io/node-id": ray.get_runtime_context().get_node_id()},
    )
    return chunks.map_batches(
        Worker,
        fn_constructor_args=(options, software_of(options.model)),
        batch_size=1,
        batch_format="pyarrow",
        compute=ray.data.ActorPoolStrategy(size=workers),
        num_cpus=1,
        max_task_retries=_RETRIES,
    )


def _read(_: Any, work: Work, folder: Path) -> Iterator[Any]:
    import pyarrow as pa

    with chdir(folder):
        for chunk in chunks_left(work.paths, work.options, work.done):
            yield pa.table({"chunk": [pickle.dumps(chunk)]})


def _workers_that_fit(resources: dict[str, float]) -> int:
    return max(1, int(min(resources.get("CPU", 0), resources.get("memory", 0) / _BYTES_A_WORKER)))
