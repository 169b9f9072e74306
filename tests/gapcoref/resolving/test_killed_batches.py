"""Real processes, killed part-way. Ray is started once, on loopback."""

import contextlib
import functools
import json
import os
import secrets
import signal
import subprocess
import sys
import time
from importlib.util import find_spec

import pytest

from gapcoref.batch.resuming import CHUNK_BYTES

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's table of processes")
needs_ray = pytest.mark.skipif(not find_spec("ray"), reason="needs the extra gapcoref[ray]")

RECORDS, PATIENCE = 60, 400
ENVIRONMENT = dict.fromkeys(("OMP_NUM_THREADS", "TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS"), "1") | {
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": secrets.token_hex(32),
}
HOLD_A_LOCAL_RAY = """
import sys
from gapcoref.batch.ray_engine import connected
with connected(None, 2) as context:
    print(context.address_info["gcs_address"], flush=True)
    sys.stdin.read()
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Padding makes a chunk of every two records."""
    folder = tmp_path_factory.mktemp("batch")
    texts = (
        f"Mary met John at gate {n}. She gave him her ticket, and he thanked her." for n in range(RECORDS)
    )
    lines = [json.dumps({"id": n, "text": t, "pad": "x" * (CHUNK_BYTES // 3)}) for n, t in enumerate(texts)]
    lines[1], lines[-2] = '{"id": 1', '{"text": 7}'
    (folder / "in.jsonl").write_text("\n".join(lines))
    return folder


@pytest.fixture(scope="module")
def start(folder, tiny_model):
    started = []

    def start(name, *arguments):
        command = ["resolve", "-i", "in.jsonl", "-o", f"{name}.jsonl", "--model", tiny_model, *arguments]
        started.append(python("-m", "gapcoref", *command, cwd=folder, stderr=subprocess.PIPE))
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
    """The Ray that `--engine ray` starts for itself, held open so that its address can be given."""
    with python("-c", HOLD_A_LOCAL_RAY, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        yield holder.pid, holder.stdout.readline().strip()


def python(*arguments, **options):
    return subprocess.Popen([sys.executable, *arguments], env=os.environ | ENVIRONMENT, text=True, **options)


def finish(process):
    err = process.communicate(timeout=PATIENCE)[1]
    assert (process.returncode, f"error: rejected 2 of {RECORDS} records" in err) == (2, True), err
    return err


def written(folder, name):
    return [(folder / f"{name}{suffix}").read_bytes() for suffix in (".jsonl", ".rejects.jsonl")]


def wait_for_chunks(process, folder, name):
    deadline = time.monotonic() + PATIENCE
    while len(list(folder.glob(f".{name}.jsonl.progress/*.chunk.gz"))) < 2:
        assert process.poll() is None, process.stderr.read()
        assert time.monotonic() < deadline
        time.sleep(0.01)


def descendants(pid):
    """Each with its command."""
    import ray  # noqa: F401 (it brings psutil)

    psutil = sys.modules["psutil"]
    found = {}
    for process in psutil.Process(pid).children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess):
            found[process] = " ".join(process.cmdline())
    return found


def test_a_killed_job_resumes_to_the_same_output(start, folder, unbroken):
    job = start("killed")
    wait_for_chunks(job, folder, "killed")
    job.kill()
    job.communicate()
    assert not (folder / "killed.jsonl").exists()
    assert "Resuming: " in finish(start("killed"))
    assert written(folder, "killed") == unbroken()
    assert not list(folder.glob(".killed*"))


@needs_ray
def test_a_local_ray_keeps_to_loopback(local_ray):
    pid, address = local_ray
    assert address.startswith("127.0.0.1:")
    processes = descendants(pid)
    assert not [command for command in processes.values() if "dashboard.py" in command]
    hosts = {link.laddr.ip for process in processes for link in process.net_connections()}
    assert hosts
    assert hosts <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}


@needs_ray
def test_ray_gives_one_process_s_output_though_a_worker_is_killed(start, folder, unbroken, local_ray):
    pid, address = local_ray
    job = start("ray", "--engine", "ray", "--ray-address", address)
    wait_for_chunks(job, folder, "ray")
    workers = {process: title for process, title in descendants(pid).items() if "MapWorker" in title}
    assert len(workers) == 2
    busiest = max(workers, key=lambda process: len(workers[process]))  # Its title ends in its task's name.
    busiest.send_signal(signal.SIGKILL)
    assert not (folder / "ray.jsonl").exists()
    err = finish(job)
    assert written(folder, "ray") == unbroken()
    assert (err.splitlines()[0], "Traceback" in err) == ("Starting Ray workers: 2", False)
