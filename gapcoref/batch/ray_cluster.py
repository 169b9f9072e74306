"""A running Ray cluster resolves a batch's shards, and only the command's machine touches the files."""

import logging
import socket
from urllib.parse import urlsplit

from e2e_coref.runtime import native_stderr_held
from gapcoref.batch.resuming import ResolvedShards, ResumableBatch
from gapcoref.batch.workers import RETRIES, WORK_IS_KEPT, resolve_shard, share_out, worker_count
from gapcoref.data_prep.utilities.errors import GapcorefError, InputError, require_extra

_SECONDS_TO_CONNECT = 10


def check_cluster(address: str) -> None:
    """A wrong address is refused at once; Ray would try it for minutes, or start a cluster of its own."""
    require_extra("ray", "--ray-address", "ray")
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


def on_cluster(address: str, workers: int | None, batch: ResumableBatch) -> ResolvedShards:
    """Each shard is a Ray task, which Ray runs again if its worker dies."""
    import ray

    try:
        with native_stderr_held():
            connection = ray.init(address, log_to_driver=False, logging_level=logging.CRITICAL)
    except Exception as error:
        cause = error.__cause__ or error
        raise GapcorefError(f"cannot join the Ray at {address} from one of its machines: {cause}") from error
    with connection:
        resources = ray.cluster_resources()
        workers = worker_count(workers, batch, resources.get("CPU", 0), resources.get("memory", 0))
        task = ray.remote(num_cpus=1, max_retries=RETRIES)(resolve_shard)
        try:
            yield from share_out(batch, workers, lambda *arguments: task.remote(*arguments).future())
        except ray.exceptions.RayError as error:
            cause = getattr(error, "cause", None) or error
            raise GapcorefError(f"Ray gave up: {str(cause).strip()}\n{WORK_IS_KEPT}") from error
