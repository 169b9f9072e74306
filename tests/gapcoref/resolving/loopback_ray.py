"""Holds a Ray of two cores that stays on loopback and calls no outside address, until its input ends.

It prints the Ray's address. Tests must start a Ray in no other way.
"""

import logging
import os
import sys
from unittest import mock

NO_CALLS_OUT = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_DATA_USAGE_DISABLED": "1",
    # Read on every system. Ray then takes loopback as its address, and does not look for a route to 8.8.8.8.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    # The only addresses that the node's agent would contact besides Ray's own.
    "RAY_DASHBOARD_AGGREGATOR_AGENT_EVENTS_EXPORT_ADDR": "",
    "TPU_DEVICE_PLUGIN_ADDR": "",
}


def start():
    os.environ.update(NO_CALLS_OUT)  # Ray reads some of these as it is imported.
    import ray
    from ray._private import ray_constants
    from ray._private.node import Node

    if ray_constants.ENABLE_RAY_CLUSTER or os.environ.get("RAY_AUTH_MODE") != "token":
        sys.exit("this Ray would not be kept on loopback, behind a token")
    # With the dashboard and usage reports both off, Ray's API server still asks three clouds' metadata
    # services where it runs, and no setting stops that. So it is not started, and nor is the autoscaler.
    # Should Ray rename either method, the patch fails and nothing starts.
    with mock.patch.object(Node, "start_api_server"), mock.patch.object(Node, "start_monitor"):
        return ray.init(
            "local",
            num_cpus=2,
            num_gpus=0,
            resources={"TPU": 0},  # A TPU that Ray finds is looked up in the metadata service.
            object_store_memory=256 * 2**20,
            include_dashboard=False,
            _node_ip_address="127.0.0.1",
            _system_config={"enable_metrics_collection": False},
            log_to_driver=False,
            logging_level=logging.CRITICAL,
        )


if __name__ == "__main__":
    with start() as context:
        print(context.address_info["gcs_address"], flush=True)  # noqa: T201
        sys.stdin.read()
