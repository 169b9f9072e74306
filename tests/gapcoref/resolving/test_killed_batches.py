"""Real processes are killed part-way. Ray is started once, by `loopback_ray.py`."""

import contextlib
import functools
import json
import os
import runpy
import secrets
import signal
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path

import joblib
import psutil
import pytest

from gapcoref.batch.resuming import SHARD_BYTES

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's table of processes")
needs_ray = pytest.mark.skipif(not find_spec("ray"), reason="needs the extra gapcoref[ray]")

RECORDS, PATIENCE = 60, 400
LOOPBACK_RAY = Path(__file__).with_name("loopback_ray.py")
ENVIRONMENT = {
    **runpy.run_path(str(LOOPBACK_RAY))["NO_CALLS_OUT"],  # A command that joins the Ray needs these too.
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": secrets.token_hex(32),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Padding makes a shard of every two records."""
    folder = tmp_path_factory.mktemp("batch")
    texts = (
        f"Mary met John at gate {n}. She gave him her ticket, and he thanked her." for n in range(RECORDS)
    )
    lines = [json.dumps({"id": n, "text": t, "pad": "x" * (SHARD_BYTES // 3)}) for n, t in enumerate(texts)]
    lines[1], lines[-2] = '{"id": 1', '{"text": 7}'
    (folder / "in.jsonl").write_text("\n".join(lines))
    return folder


@pytest.fixture(scope="module")
def start(folder, tiny_model):
    started = []

    def start(name, *arguments, threads=1):
        command = ["resolve", "-i", "in.jsonl", "-o", f"{name}.jsonl", "--model", tiny_model, *arguments]
        started.append(
            python("-m", "gapcoref", *command, threads=threads, cwd=folder, stderr=subprocess.PIPE)
        )
        return started[-1]

    yield start
    for process in started:
        process.kill()


@pytest.fixture(scope="module")
def unbroken(start, folder):
    """Gives what one process writes if left alone. It runs beside the first test that needs it."""
    job = start("unbroken")

    @functools.cache
    def files():
        finish(job)
        results = [json.loads(line) for line in (folder / "unbroken.jsonl").read_text().splitlines()]
        assert [result["id"] for result in results] == sorted({*range(RECORDS)} - {1, RECORDS - 2})
        assert any(result["clusters"] for result in results)
        return written(folder, "unbroken")

    return files


@pytest.fixture(scope="module")
def local_ray():
    with python(LOOPBACK_RAY, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        address = holder.stdout.readline().strip()
        assert address.startswith("127.0.0.1:")
        yield holder.pid, address


def python(*arguments, threads=1, **options):
    limits = ("OMP_NUM_THREADS", "TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS")
    environment = os.environ | ENVIRONMENT | dict.fromkeys(limits, str(threads))
    return subprocess.Popen([sys.executable, *arguments], env=environment, text=True, **options)


def finish(process):
    err = process.communicate(timeout=PATIENCE)[1]
    assert (process.returncode, f"error: rejected 2 of {RECORDS} records" in err) == (2, True), err
    return err


def written(folder, name):
    return [(folder / f"{name}{suffix}").read_bytes() for suffix in (".jsonl", ".rejects.jsonl")]


def wait_for_shards(process, folder, name):
    deadline = time.monotonic() + PATIENCE
    while len(list(folder.glob(f".{name}.jsonl.progress/*.chunk.gz"))) < 2:
        assert process.poll() is None, process.stderr.read()
        assert time.monotonic() < deadline
        time.sleep(0.01)


def descendants(pid):
    """Each with its command."""
    found = {}
    for process in psutil.Process(pid).children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess):
            found[process] = " ".join(process.cmdline())
    return found


def test_a_killed_job_resumes_to_the_same_output(start, folder, unbroken):
    job = start("killed")
    wait_for_shards(job, folder, "killed")
    job.kill()
    job.communicate()
    assert not (folder / "killed.jsonl").exists()
    assert "Resuming: " in finish(start("killed"))
    assert written(folder, "killed") == unbroken()
    assert not list(folder.glob(".killed*"))


def workers_of(job):
    return [process for process, command in descendants(job.pid).items() if "spawn_main" in command]


def test_processes_give_one_process_s_output_though_a_worker_is_killed(start, folder, unbroken):
    job = start("pool", "--engine", "ray", "--workers", "2")
    wait_for_shards(job, folder, "pool")
    first, _ = workers_of(job)
    assert not [command for command in descendants(job.pid).values() if "raylet" in command]
    first.kill()
    err = finish(job)
    assert written(folder, "pool") == unbroken()
    assert ("A worker died" in err, "Traceback" in err) == (True, False)


@pytest.mark.skipif(
    joblib.cpu_count() < 2 or psutil.virtual_memory().available < 6e9, reason="needs room for two workers"
)
def test_a_large_batch_gets_a_worker_for_each_core_by_default(start, folder, unbroken):
    assert "Starting workers: 2" in finish(start("default", threads=2))
    assert written(folder, "default") == unbroken()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL], ids=["interrupted", "killed"])
def test_workers_end_with_their_command_and_one_process_resumes(start, folder, unbroken, stop):
    job = start(stop.name, "--workers", "1")
    wait_for_shards(job, folder, stop.name)
    assert workers_of(job)
    job.send_signal(stop)
    err = job.communicate(timeout=PATIENCE)[1]  # A worker that lived on would hold the pipe open.
    assert ("Stopped: " in err, "Traceback" in err) == (stop == signal.SIGINT, False)
    assert "Resuming: " in finish(start(stop.name))
    assert written(folder, stop.name) == unbroken()


def test_workers_that_keep_dying_are_given_up(start):
    job, killed = start("dying", "--workers", "1"), set()
    while job.poll() is None:
        with contextlib.suppress(psutil.NoSuchProcess):
            for worker in workers_of(job):
                worker.kill()
                killed.add(worker.pid)
        time.sleep(0.05)
    assert (job.returncode, len(killed), "workers keep dying" in job.communicate()[1]) == (2, 4, True)


@needs_ray
def test_the_tests_own_ray_keeps_to_loopback(local_ray):
    processes = descendants(local_ray[0])
    assert not [command for command in processes.values() if "dashboard.py" in command]
    hosts = {link.laddr.ip for process in processes for link in process.net_connections()}
    assert hosts
    assert hosts <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}


@needs_ray
def test_ray_gives_one_process_s_output_though_a_worker_is_killed(start, folder, unbroken, local_ray):
    pid, address = local_ray
    job = start("ray", "--engine", "ray", "--ray-address", address, "--workers", "2")
    wait_for_shards(job, folder, "ray")
    busy = []
    while not busy and job.poll() is None:  # A worker's title names its task while that runs.
        busy = [process for process, title in descendants(pid).items() if "resolve_shard" in title]
    busy[0].send_signal(signal.SIGKILL)
    assert not (folder / "ray.jsonl").exists()
    err = finish(job)
    assert written(folder, "ray") == unbroken()
    assert (err.splitlines()[0], "Traceback" in err) == ("Starting workers: 2", False)
