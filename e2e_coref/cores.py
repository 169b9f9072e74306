"""How many threads to compute with."""

import math
import os
from pathlib import Path

_LIMITS = ("TF_NUM_INTRAOP_THREADS", "OMP_NUM_THREADS")
_QUOTA_FILES = (
    (Path("/sys/fs/cgroup/cpu.max"),),
    (Path("/sys/fs/cgroup/cpu/cpu.cfs_quota_us"), Path("/sys/fs/cgroup/cpu/cpu.cfs_period_us")),
)


def usable_cores() -> int:
    """The cores that this process may run on, within its container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for files in _QUOTA_FILES:
        try:
            quota, period = map(int, " ".join(file.read_text() for file in files).split())
        except (OSError, ValueError):  # No such file, or the quota is "max".
            continue
        if quota > 0:
            cores = min(cores, math.ceil(quota / period))
    return cores


def thread_count() -> int:
    """Never more than the usable cores: idle threads spin, and would starve the busy ones."""
    for variable in _LIMITS:
        # OpenMP allows a list, with one number for each level of nesting.
        asked = os.environ.get(variable, "").partition(",")[0].strip()
        if asked.isdecimal() and int(asked):
            return min(int(asked), usable_cores())
    return usable_cores()
