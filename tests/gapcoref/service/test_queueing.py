"""A server runs in a thread here, so that a test can hold the real model in the middle of a text."""

import json
import signal
import socket
import threading
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection

import pytest
import uvicorn

import gapcoref
from gapcoref.batch.options import JobOptions
from gapcoref.data_prep.utilities.progress import log
from gapcoref.service.app import build_service
from gapcoref.service.queueing import WorkQueue
from gapcoref.service.server import address_of, listening_on


def wait_for(condition):
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.01)
    pytest.fail("it never happened")


def connection_to(client):
    return HTTPConnection(client.address.removeprefix("http://"), timeout=60)


@pytest.fixture(scope="module")
def resolver(tiny_model):
    return gapcoref.load(tiny_model)


@pytest.fixture
def held(resolver, client_of, monkeypatch):
    """A text that begins "Hold" waits for `release`, and one that begins "Fail" meets a fault."""
    resolve_many, release, batches = gapcoref.Resolver.resolve_many, threading.Event(), []

    def watched(self, passages, **options):
        passages = list(passages)
        batches.append([passage.text[:4] for passage in passages])
        if "Hold" in batches[-1]:
            release.wait(60)
        if failing := [passage.text for passage in passages if passage.text.startswith("Fail")]:
            raise KeyError(failing)
        return resolve_many(self, passages, **options)

    monkeypatch.setattr(gapcoref.Resolver, "resolve_many", watched)
    options, helps = JobOptions("tiny", scheme="ontonotes"), defaultdict(str)
    app = build_service(resolver, options, helps, token=None, max_bytes=20_000, queue=4)
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False))
    with listening_on("127.0.0.1", 0) as listener, ThreadPoolExecutor(8) as pool:
        pool.submit(server.run, [listener])
        client = client_of(address_of(listener))

        def in_hand(count):
            wait_for(lambda: client.get("/health").json()["requests"] == count)

        def send(text, query=""):
            """Returns once the request is in the queue."""
            count = client.get("/health").json()["requests"]
            sent = pool.submit(client_of(client.address).post, f"/resolve?{query}", json={"text": text})
            in_hand(count + 1)
            if text.startswith("Hold"):
                wait_for(lambda: ["Hold"] in batches)
            return sent

        client.send_text, client.in_hand, client.release, client.batches = send, in_hand, release.set, batches
        yield client
        release.set()
        server.should_exit = True


@pytest.fixture
def queued(monkeypatch):
    """Waits until this many requests have been tokenised, and so wait only for the model."""
    queues = []
    init = WorkQueue.__init__
    monkeypatch.setattr(
        WorkQueue, "__init__", lambda self, *limits: queues.append(self) or init(self, *limits)
    )
    return lambda count: wait_for(lambda: sum(len(queue._waiting) for queue in queues) == count)


def test_waiting_requests_share_a_batch_and_keep_their_own_options(queued, held, resolver):
    held.send_text("Hold on.")
    texts = {"Anna lost her key.": "rewrite=true", "Bert fed his cat.": "", "Carl won.": "scheme=litbank"}
    anna, bert, carl = (held.send_text(*item) for item in texts.items())
    queued(3)
    held.release()
    assert anna.result().json() == resolver.resolve("Anna lost her key.").to_json(rewrite=True)
    assert bert.result().json() == resolver.resolve("Bert fed his cat.").to_json()
    assert carl.result().json()["text"] == "Carl won."
    assert sorted(map(sorted, held.batches)) == [["Anna", "Bert"], ["Carl"], ["Hold"]]


def test_a_full_queue_answers_503_and_recovers(held):
    sent = [held.send_text(text) for text in ("Hold", "B", "C", "D")]
    refused = held.post("/resolve", json={"text": "E"})
    assert (refused.status_code, refused.headers["Retry-After"]) == (503, "2")
    held.release()
    assert [own.result().json()["text"] for own in sent] == ["Hold", "B", "C", "D"]
    assert held.post("/resolve", json={"text": "E"}).status_code == 200


def test_long_texts_hold_up_nothing_else_and_are_bounded_by_size(held):
    long, padding = held.send_text("Hold" + " " * 15_000), " " * 15_000
    assert held.post("/resolve", json={"text": "Short."}).status_code == 200
    assert held.post("/resolve", json={"bad": padding}).status_code == 422
    held.send_text(padding)
    assert held.post("/resolve", json={"text": padding}).status_code == 503
    assert not long.done()


def test_the_work_of_a_client_that_has_gone_is_dropped(queued, held):
    first, connection = held.send_text("Hold"), connection_to(held)
    connection.request("POST", "/resolve", '{"text": "Gone"}')
    queued(1)
    connection.close()
    held.in_hand(1)
    held.release()
    assert first.result().ok
    assert held.post("/resolve", json={"text": "Next"}).ok
    assert held.batches == [["Hold"], ["Next"]]


def test_a_fault_fails_one_request_and_logs_no_text(queued, held, caplog, monkeypatch):
    monkeypatch.setattr(log, "handlers", [caplog.handler])
    held.send_text("Hold")
    failing, good = held.send_text("Fail, Quentin."), held.send_text("Good")
    queued(2)
    held.release()
    assert (failing.result().status_code, good.result().status_code) == (500, 200)
    assert "KeyError" in caplog.text
    assert "Quentin" not in caplog.text + failing.result().text


def test_a_stalled_upload_is_ended(held, monkeypatch):
    monkeypatch.setattr("gapcoref.service.gateway._UPLOAD_SECONDS", 0.01)
    connection = connection_to(held)
    connection.request("POST", "/resolve", "{", {"Content-Length": "9"})
    assert connection.getresponse().status == 408
    connection.close()


def test_sigterm_finishes_the_requests_in_hand(serving, tiny_model):
    body = json.dumps([{"text": "Mary lost her keys."}] * 50).encode()
    with serving(tiny_model) as server:
        idle, busy = connection_to(server), connection_to(server)
        idle.request("GET", "/health")
        idle.getresponse().read()
        busy.request("POST", "/resolve", headers={"Content-Length": len(body), "Expect": "100-continue"})
        assert busy.sock.recv(12, socket.MSG_PEEK) == b"HTTP/1.1 100"
        server.process.send_signal(signal.SIGTERM)
        assert idle.sock.recv(1) == b""  # The shutdown has begun.
        busy.send(body)
        assert len(json.load(busy.getresponse())) == 50
        assert server.process.wait(60) == 0
