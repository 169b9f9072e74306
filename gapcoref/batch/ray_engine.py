"""Resolves a batch's chunks on Ray Data.

Only the machine that runs the command touches its files, and no address but Ray's own is contacted.
"""

import logging
import os
import pickle
import platform
import secrets
import socket
import sys
import warnings
from collections.abc import Iterator
from contextlib import chdir, contextmanager, redirect_stdout
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any
from unittest import mock
from urllib.parse import urlsplit

from e2e_coref.runtime import native_stderr_held
from gapcoref.batch.answers import Options
from gapcoref.batch.resuming import ResumableBatch, Save, software_of
from gapcoref.data_prep.errors import GapcorefError, InputError, ModelError, require_extra
from gapcoref.data_prep.progress import log
from gapcoref.resolving.resolver import Resolver, load
from gapcoref.store.manifest import find_model, shipped_models
from gapcoref.store.resumable import differences

_NO_CALLS_OUT = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_DATA_USAGE_DISABLED": "1",
    # Read on every system. Ray then takes loopback as its address, and does not look for a route to 8.8.8.8.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    # The only addresses that the node's agent would contact besides Ray's own.
    "RAY_DASHBOARD_AGGREGATOR_AGENT_EVENTS_EXPORT_ADDR": "",
    "TPU_DEVICE_PLUGIN_ADDR": "",
}
_QUIETLY: dict[str, Any] = {"log_to_driver": False, "logging_level": logging.CRITICAL}
_OBJECT_STORE_BYTES, _SECONDS_TO_CONNECT = 256 * 2**20, 10
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "TF_NUM_INTRAOP_THREADS"), "1")
_BYTES_A_WORKER = 2 * 2**30
_RETRIES = 3
"""A chunk that kills every worker, say for want of memory, must not be tried for ever."""


@dataclass(frozen=True)
class RayEngine:
    address: str | None
    workers: int | None

    def __post_init__(self) -> None:
        require_extra("ray", "--engine ray", "ray", "pyarrow", "pandas")
        if self.address is not None:
            _check_address(self.address)

    def __call__(self, work: ResumableBatch, save: Save) -> None:
        with redirect_stdout(sys.stderr), connected(self.address, self.workers):  # Ray prints its news.
            import ray

            workers = min(self.workers or _workers_that_fit(ray.cluster_resources()), len(work.left))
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
                    f"Ray gave up: {cause}\nWhat is done is kept, and the same command resumes from there."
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
            packed = chunk.resolve(self._options, self._resolver)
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


def _results(work: ResumableBatch, workers: int) -> Any:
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


def _read(_: Any, work: ResumableBatch, folder: Path) -> Iterator[Any]:
    import pyarrow as pa

    with chdir(folder):
        for chunk in work.chunks_left():
            yield pa.table({"chunk": [pickle.dumps(chunk)]})


def _workers_that_fit(resources: dict[str, float]) -> int:
    return max(1, int(min(resources.get("CPU", 0), resources.get("memory", 0) / _BYTES_A_WORKER)))


def _check_address(address: str) -> None:
    """Ray itself would try a wrong address for many minutes."""
    if address == "auto":
        return
    try:
        parts = urlsplit(f"//{address}")
        host, port = parts.hostname, parts.port
    except ValueError:
        host = port = None
    if not (host and port) or "/" in address:
        raise InputError(f"--ray-address is HOST:PORT, as `ray start` prints it, or auto; not {address!r}")
    try:
        socket.create_connection((host, port), _SECONDS_TO_CONNECT).close()
    except OSError as error:
        raise GapcorefError(f"no Ray answers at {address}: {error.strerror or error}") from error


@contextmanager
def connected(address: str | None, local_cores: int | None) -> Iterator[Any]:
    """Yields Ray's context. With no `address`, it starts a private Ray that ends with the block."""
    os.environ.update(_NO_CALLS_OUT)  # Ray reads some of these as it is imported.
    if address is None and "RAY_AUTH_MODE" not in os.environ:
        # Keeps the machine's other users from running code on it.
        os.environ.update(RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=secrets.token_hex(32))
    import ray

    # Ray Data's own actors draw a false alarm from Ray's C++, which announces this setting as it starts.
    os.environ.setdefault("RAY_BACKEND_LOG_LEVEL", "fatal")
    try:
        try:
            with native_stderr_held():
                context = ray.init(address, **_QUIETLY) if address else _start(local_cores)
        except Exception as error:
            attempt = f"join the Ray at {address} from one of its machines" if address else "start Ray"
            raise GapcorefError(f"cannot {attempt}: {error.__cause__ or error}") from error
        yield context
    finally:
        ray.shutdown()


def _start(cores: int | None) -> Any:
    import ray
    from ray._private import ray_constants
    from ray._private.node import Node

    if ray_constants.ENABLE_RAY_CLUSTER:
        raise GapcorefError("it was imported too early to be kept on loopback")
    # With the dashboard and usage reports both off, Ray's API server still asks three clouds' metadata
    # services where it runs, and no setting stops that. So it is not started, and nor is the autoscaler.
    # Should Ray rename either method, the patch fails and nothing starts.
    with mock.patch.object(Node, "start_api_server"), mock.patch.object(Node, "start_monitor"):
        return ray.init(
            "local",
            num_cpus=cores,
            num_gpus=0,
            resources={"TPU": 0},  # A TPU that Ray finds is looked up in the metadata service.
            object_store_memory=_OBJECT_STORE_BYTES,
            include_dashboard=False,
            _node_ip_address="127.0.0.1",
            _system_config={"enable_metrics_collection": False},
            **_QUIETLY,
        )
