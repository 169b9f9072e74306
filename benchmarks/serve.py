"""Loads `gapcoref serve` with clients that each send one short text at a time, beside `resolve_many`."""

import argparse
import json
import os
import secrets
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPException
from itertools import cycle, takewhile
from typing import NamedTuple

import numpy as np
import psutil

import gapcoref
from gapcoref.data_prep.corpora.datasets import load_examples

_TOKEN = secrets.token_urlsafe()


class TimedRequest(NamedTuple):
    words: int
    """Between spaces, as speed.py counts them. A request that failed has none."""
    seconds: float


def until(seconds: float, texts: list[str]) -> Iterator[str]:
    end = time.perf_counter() + seconds
    return takewhile(lambda _: time.perf_counter() < end, cycle(texts))


def cpu_seconds(process: psutil.Process) -> float:
    return sum(process.cpu_times()[:2])


def in_this_process(model: str, texts: list[str], warming: int, seconds: float) -> tuple[float, float]:
    """Words a second, by the clock and by CPU time."""
    resolver = gapcoref.load(model)
    list(resolver.resolve_many(texts[:warming]))
    started, used = time.perf_counter(), cpu_seconds(psutil.Process())
    words = sum(len(result.text.split()) for result in resolver.resolve_many(until(seconds, texts)))
    return words / (time.perf_counter() - started), words / (cpu_seconds(psutil.Process()) - used)


@contextmanager
def started_server(model: str) -> Iterator[tuple[psutil.Process, str]]:
    command = [sys.executable, "-m", "gapcoref", "--quiet", "serve", "--model", model, "--port", "0"]
    environment = os.environ | {"GAPCOREF_TOKEN": _TOKEN}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as server:
        try:
            assert server.stdout
            address = server.stdout.readline().strip().partition("http://")[2]
            yield psutil.Process(server.pid), address or sys.exit("the server did not start")
        finally:
            server.terminate()


def client(address: str, texts: Iterator[str]) -> list[TimedRequest]:
    timed = []
    with closing(HTTPConnection(address, timeout=120)) as connection:
        for text in texts:
            started, headers = time.perf_counter(), {"Authorization": f"Bearer {_TOKEN}"}
            try:
                connection.request("POST", "/resolve", json.dumps({"text": text}), headers)
                is_right = json.load(connection.getresponse()).get("text") == text
            except (OSError, HTTPException, ValueError):
                is_right = False
                connection.close()
            timed.append(TimedRequest(len(text.split()) * is_right, time.perf_counter() - started))
    return timed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="base")
    parser.add_argument("--data", default="gap:validation", help="GAP rows, whose texts are sent")
    parser.add_argument("--clients", type=int, default=16)
    parser.add_argument("--seconds", type=float, default=300, help="resolve_many gets a fifth of this")
    arguments = parser.parse_args()
    texts, clients = [row.text for row in load_examples(arguments.data)], arguments.clients

    rate, cpu_rate = in_this_process(arguments.model, texts, clients, arguments.seconds / 5)
    print(f"resolve_many: {rate:,.0f} words a second, {cpu_rate:,.0f} a CPU second", flush=True)
    with started_server(arguments.model) as (server, address), ThreadPoolExecutor(clients) as pool:
        list(pool.map(lambda text: client(address, iter([text])), texts[:clients]))
        started, used, memory = time.perf_counter(), cpu_seconds(server), []
        shares = (until(arguments.seconds, texts[n::clients] or texts) for n in range(clients))
        running = [pool.submit(client, address, share) for share in shares]
        for _ in range(10):
            wait(running, arguments.seconds / 10)
            memory.append(f"{server.memory_info().rss / 1e6:,.0f}")
        timed = [request for own in running for request in own.result()]
        seconds, used = time.perf_counter() - started, cpu_seconds(server) - used

    words = sum(request.words for request in timed)
    median, slow = np.percentile([request.seconds for request in timed], [50, 99])
    print(f"serve: {words / seconds:,.0f} words a second, {words / used:,.0f} a CPU second")
    print(
        f"share of resolve_many: {words / seconds / rate:.0%}, or {words / used / cpu_rate:.0%} by CPU time"
    )
    print(f"errors: {sum(not request.words for request in timed):,} of {len(timed):,} requests")
    print(f"latency: median {median:.2f} s, 99th percentile {slow:.2f} s")
    print(f"resident MB after each tenth: {' '.join(memory)}")


if __name__ == "__main__":
    main()
