"""Downloads from a stand-in for the hub. Each runs in a new process, as the hub reads its settings once."""

import hashlib
import json
import os
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from e2e_coref.encoder.files import FILE_NAMES

REVISION, CONTENT = "a" * 40, bytes(range(250)) * 4000
FETCH = f"""
import sys, time
from e2e_coref.encoder.files import encoder_folder, log
from gapcoref.cli import run_as_command
log.setLevel(sys.argv[1])
time.sleep = lambda seconds: print(seconds, file=open(sys.argv[2], "a"))
run_as_command(lambda: print(*sorted(p.name for p in encoder_folder("owner/tiny", "{REVISION}").iterdir())))
"""


class Hub(BaseHTTPRequestHandler):
    """Each kind of request first meets its `failures`: a status, or a connection that is cut or dropped."""

    def answer(self, kind, body):
        self.server.asked.append(self.path)
        status = (self.server.failures[kind] or [200]).pop(0)
        if status == "dropped":
            return
        body = body if status in (200, "cut") else b"{}"
        self.send_response(200 if status == "cut" else status)
        self.send_header("Retry-After", "40")
        self.send_header("X-Error-Code", "RevisionNotFound" if status == 404 else "")
        self.send_header("X-Repo-Commit", REVISION)
        self.send_header("ETag", hashlib.sha1(self.path.rpartition("/")[2].encode()).hexdigest())
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if kind != "HEAD":
            self.wfile.write(body[:1000] if status == "cut" else body)

    def do_HEAD(self):
        self.answer("HEAD", CONTENT)

    def do_GET(self):
        if "/tree/" not in self.path:
            return self.answer("GET", CONTENT)
        files = [
            {"type": "file", "path": name, "size": len(CONTENT), "oid": "b" * 40}
            for name in self.server.files
        ]
        return self.answer("listing", json.dumps(files).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.asked, server.address = [], f"http://127.0.0.1:{server.server_port}"
        server.failures = {"listing": [], "HEAD": [], "GET": []}
        server.files = [*FILE_NAMES, "pytorch_model.bin"]
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def dead_address():
    with socket.socket() as never_listening:
        never_listening.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{never_listening.getsockname()[1]}"


@pytest.fixture
def fetch(tmp_path):
    def run(level="INFO", **settings):
        inherited = {
            k: v for k, v in os.environ.items() if not k.startswith("HF_") and "proxy" not in k.lower()
        }
        environment = inherited | {"HF_HOME": str(tmp_path), "HF_HUB_DISABLE_TELEMETRY": "1"} | settings
        command = [sys.executable, "-c", FETCH, level, tmp_path / "pauses"]
        return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)

    return run


def test_the_first_use_is_announced_and_the_second_asks_nothing(fetch, hub):
    first = fetch("NOTSET", HF_ENDPOINT=hub.address)
    assert first.stdout == "config.json model.safetensors tokenizer.json\n", first.stderr
    assert "Downloading the encoder owner/tiny" in first.stderr
    hub.asked.clear()
    second = fetch(HF_ENDPOINT=hub.address)
    assert (second.stdout, second.stderr, hub.asked) == (first.stdout, "", [])


@pytest.mark.parametrize(
    ("kind", "failure"),
    [
        *[("listing", "dropped"), ("HEAD", "dropped"), ("GET", "dropped"), ("GET", "cut")],
        *[("listing", 429), ("listing", 503), ("HEAD", 429), ("GET", 429), ("GET", 503)],
    ],
)
def test_a_download_survives_a_failure_and_waits_as_long_as_it_is_told(fetch, hub, tmp_path, kind, failure):
    hub.failures[kind] = [failure] * 4 if kind == "HEAD" else [failure]  # Each file's first HEAD is a probe.
    done = fetch(HF_ENDPOINT=hub.address)
    assert done.stdout == "config.json model.safetensors tokenizer.json\n", done.stderr
    assert [path.read_bytes() for path in tmp_path.glob("hub/*/snapshots/*/*")] == [CONTENT] * 3
    assert not hub.failures[kind]
    if isinstance(failure, int):
        assert max(map(float, (tmp_path / "pauses").read_text().split())) >= 40


def test_an_unknown_revision_is_named_and_the_network_is_not_blamed(fetch, hub):
    hub.failures["listing"] = [404]
    done = fetch(HF_ENDPOINT=hub.address)
    assert (done.returncode, len(hub.asked)) == (2, 1)
    assert REVISION in done.stderr and "encoder.revision" in done.stderr and "network" not in done.stderr


def test_a_file_that_the_repository_lacks_is_named(fetch, hub):
    hub.files.remove("model.safetensors")
    done = fetch(HF_ENDPOINT=hub.address)
    assert (done.returncode, "lacks model.safetensors" in done.stderr) == (2, True)


def test_a_proxy_is_used_and_quiet_is_quiet(fetch, hub, dead_address):
    done = fetch("WARNING", HF_ENDPOINT=dead_address, HTTP_PROXY=hub.address)
    assert (done.returncode, done.stderr) == (0, "")
    assert hub.asked[0].startswith(dead_address)


def test_with_no_network_the_error_says_what_to_do(fetch, dead_address):
    done = fetch(HF_ENDPOINT=dead_address)
    assert (done.returncode, "Traceback" in done.stderr) == (2, False)
    assert "gapcoref model export" in done.stderr.splitlines()[-1]
