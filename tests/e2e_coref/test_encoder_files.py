"""Downloads from a stand-in for the hub. Each runs in a new process, as the hub reads its settings once."""

import hashlib
import os
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

REVISION, CONTENT = "a" * 40, bytes(1_000_000)
FETCH = f"""
import logging, sys
from e2e_coref.encoder.files import encoder_folder, log
from gapcoref.cli import run_as_command
log.setLevel(sys.argv[1])
run_as_command(lambda: print(*sorted(p.name for p in encoder_folder("owner/tiny", "{REVISION}").iterdir())))
"""


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.asked.append(self.path)
        status = (self.server.failures[self.command] or [200]).pop()
        self.send_response(status)
        self.send_header("X-Repo-Commit", REVISION)
        self.send_header("ETag", hashlib.sha1(self.path.rpartition("/")[2].encode()).hexdigest())
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(CONTENT)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.asked, server.address = [], f"http://127.0.0.1:{server.server_port}"
        server.failures = {"HEAD": [], "GET": []}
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
        command = [sys.executable, "-c", FETCH, level]
        return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)

    return run


def test_the_first_use_says_its_size_and_the_second_asks_nothing(fetch, hub):
    first = fetch("NOTSET", HF_ENDPOINT=hub.address)
    assert first.stdout == "config.json model.safetensors tokenizer.json\n", first.stderr
    assert "Downloading the encoder owner/tiny (3 MB)" in first.stderr
    hub.asked.clear()
    second = fetch(HF_ENDPOINT=hub.address)
    assert (second.stdout, second.stderr, hub.asked) == (first.stdout, "", [])


def test_a_busy_hub_is_asked_again(fetch, hub):
    hub.failures |= {"HEAD": [503], "GET": [503]}
    done = fetch(HF_ENDPOINT=hub.address)
    assert done.stdout == "config.json model.safetensors tokenizer.json\n", done.stderr
    assert hub.failures == {"HEAD": [], "GET": []}


def test_an_unknown_revision_is_named_and_the_network_is_not_blamed(fetch, hub):
    hub.failures["HEAD"] = [404]
    done = fetch(HF_ENDPOINT=hub.address)
    assert (done.returncode, len(hub.asked)) == (2, 1)
    assert REVISION in done.stderr and "encoder.revision" in done.stderr and "network" not in done.stderr


def test_a_proxy_is_used_and_quiet_is_quiet(fetch, hub, dead_address):
    done = fetch("WARNING", HF_ENDPOINT=dead_address, HTTP_PROXY=hub.address)
    assert (done.returncode, done.stderr) == (0, "")
    assert hub.asked[0].startswith(dead_address)


def test_with_no_network_the_error_says_what_to_do(fetch, dead_address):
    done = fetch(HF_ENDPOINT=dead_address)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "gapcoref model export" in done.stderr
