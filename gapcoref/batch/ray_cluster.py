"""Starts a private Ray on this machine, or joins a cluster. Neither contacts any other address."""

import logging
import os
import secrets
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest import mock
from urllib.parse import urlsplit

from gapcoref.data_prep.errors import GapcorefError, InputError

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


def check_address(address: str) -> None:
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
    """Yields Ray's context. With no `address`, it starts a Ray that ends with the block or the process."""
    os.environ.update(_NO_CALLS_OUT)  # Ray reads some of these as it is imported.
    if address is None and "RAY_AUTH_MODE" not in os.environ:
        # Keeps the machine's other users from running code on it.
        os.environ.update(RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=secrets.token_hex(32))
    import ray

    try:
        try:
            with _native_logs_off():
                context = ray.init(address, **_QUIETLY) if address else _start(local_cores)
        except Exception as error:
            attempt = f"join the Ray at {address} from one of its machines" if address else "start Ray"
            raise GapcorefError(f"cannot {attempt}: {error.__cause__ or error}") from error
        yield context
    finally:
        ray.shutdown()


@contextmanager
def _native_logs_off() -> Iterator[None]:
    """Ray Data's own actors draw a false alarm from Ray's C++, which announces any other log level too."""
    if "RAY_BACKEND_LOG_LEVEL" in os.environ:
        yield
        return
    os.environ["RAY_BACKEND_LOG_LEVEL"] = "fatal"
    standard_error, nowhere = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 2)
    try:
        yield
    finally:
        os.dup2(standard_error, 2)
        os.close(standard_error)
        os.close(nowhere)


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
