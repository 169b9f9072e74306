import os
import subprocess
import sys
from contextlib import contextmanager

import pytest
import requests


class Client(requests.Session):
    """It takes a path, and goes through no proxy."""

    def __init__(self, address):
        super().__init__()
        self.address, self.trust_env = address, False

    def request(self, method, path, **options):
        return super().request(method, self.address + path, **{"timeout": 120} | options)


@pytest.fixture(scope="session")
def client_of():
    return Client


@pytest.fixture(scope="session")
def serving(tmp_path_factory):
    """Runs the real command on a free port of loopback, and gives a client that knows its process and log."""

    @contextmanager
    def run(model, *flags, token=None):
        log = tmp_path_factory.mktemp("server") / "log"
        command = [sys.executable, "-m", "gapcoref", "serve", "--model", model, "--port", "0", *flags]
        environment = {name: value for name, value in os.environ.items() if name != "GAPCOREF_TOKEN"}
        environment |= {"GAPCOREF_TOKEN": token} if token else {}
        with (
            log.open("w") as errors,
            subprocess.Popen(
                command, stdout=subprocess.PIPE, stderr=errors, text=True, env=environment
            ) as own,
        ):
            try:
                address = own.stdout.readline().strip().rpartition(" ")[2]
                assert address.startswith("http://127.0.0.1:"), log.read_text()
                with Client(address) as client:
                    client.process, client.log = own, log
                    yield client
            finally:
                own.kill()

    return run


@pytest.fixture(scope="session")
def server(serving, tiny_model):
    with serving(tiny_model, "--max-bytes", "100000", "--max-characters", "50000") as client:
        yield client


@pytest.fixture(scope="session")
def locked_server(serving, tiny_model):
    with serving(tiny_model, token="open:sesame") as client:
        yield client
