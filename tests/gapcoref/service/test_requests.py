import json
import runpy
import subprocess
import sys
from http.client import HTTPConnection
from pathlib import Path

import pytest

import gapcoref

RECORDS = [
    {"id": 1, "text": "“I lost my key,” said Zoë 🙂. She found it.", "mentions": [[1, 2], [8, 10]]},
    {"turns": [{"speaker": "Ann", "text": "I won."}], "mentions": [[0, 1]], "odd": ["\ud800", float("nan")]},
    {"messages": [{"role": "user", "content": "Is *Tom* in? Call him."}], "mentions": [[18, 21]]},
]


@pytest.mark.parametrize(
    ("query", "flags"),
    [
        ("", ""),
        ("rewrite=true&speakers=true&threshold=0", "--rewrite --speakers --threshold 0"),
        ("chunks=4&text_format=plain&scheme=litbank", "--chunks 4 --text-format plain --scheme litbank"),
        ("mentions=given", "--mentions given"),
    ],
)
def test_the_answer_is_the_commands(server, cli, tiny_model, tmp_path, query, flags):
    lines = "\n".join(map(json.dumps, RECORDS))
    (tmp_path / "in.jsonl").write_text(lines)
    code, expected, _ = cli("resolve", "--model", tiny_model, "-i", tmp_path / "in.jsonl", *flags.split())
    assert code == 0
    results, path = list(map(json.loads, expected.splitlines())), f"/resolve?{query}"
    assert server.post(path, data=lines).content.decode() == expected
    assert server.post(path, data=json.dumps(RECORDS)).json() == results
    assert server.post(path, json=RECORDS[:1]).json() == results[:1]
    assert server.post(path, json=RECORDS[0]).json() == results[0]


@pytest.mark.parametrize(
    ("body", "content_type", "text"),
    [
        ("[Zoë] won.".encode(), "text/plain", "[Zoë] won."),
        (b'{"text": "Hi."}', "text/plain;charset=UTF-8", "Hi."),
        (b'{"text": "Hi."}', "application/x-www-form-urlencoded", "Hi."),
        ('{\r\n"text": "Zoë"\r\n}'.encode("utf-8-sig"), "application/json", "Zoë"),
        ('{"text": "Zoë"}'.encode("utf-16"), "application/json", "Zoë"),
        (json.dumps({"text": __file__}).encode(), "application/json", __file__),
    ],
)
def test_a_body_as_clients_really_send_it(server, body, content_type, text):
    assert server.post("/resolve", data=body, headers={"Content-Type": content_type}).json()["text"] == text


def test_an_empty_list_and_a_list_of_messages(server):
    assert server.post("/resolve", json=[]).json() == []
    [chat] = server.post("/resolve", json=[{"role": "user", "content": said} for said in "AB"]).json()
    assert chat["text"] == "A\nB"


def test_a_foreign_text_comes_back_with_the_cause(server):
    record, cause = {"text": "Maria ging nach Hause. Sie war müde."}, "not English; it looks like German"
    question = record | {"pronoun": "Sie", "candidates": ["Maria"]}
    assert server.post("/resolve", json=record).json()["unresolved"] == cause
    assert server.post("/choose", json=question).json()["unresolved"] == cause
    assert cause in server.post("/", data=record).text
    assert "unresolved" not in server.post("/", data={"text": "Mary lost her keys."}).text


def test_choose_gives_the_resolvers_answer(server, tiny_model):
    text = "Tom met Mary after she won."
    expected = gapcoref.load(tiny_model).choose(text, "she", ["Tom", (8, 12)]).to_json()
    question = {"body": text, "pronoun": "she", "candidates": ["Tom", [8, 12]]}
    assert server.post("/choose?text_field=body", json=question).json() == expected


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [
        ("/resolve", "", "the body is empty"),
        ("/resolve", '{"text": ', "not valid JSON"),
        ("/resolve", '[{"text": "a"}, {"text": 3}]', 'record 2: "text" must be a string, not 3'),
        ("/resolve", '{"text": "a", "text": "b"}', "occurs twice"),
        pytest.param(
            "/resolve", '{"text": "a", "b": ' + "[" * 900 + "]" * 900 + "}", "too deeply", id="deep"
        ),
        pytest.param("/resolve", json.dumps({"text": "a" * 50_001}), "the limit is 50,000", id="long"),
        ("/resolve", b"\x1f\x8b\0\0\0a", "NUL bytes"),
        ("/resolve?model=large", "{}", "model: there is no such option"),
        ("/resolve?a%0Ab=1", "{}", "a b: there is no such option"),
        ("/resolve?rewrite=true&threshold=nan", "{}", "threshold: input should be"),
        ("/resolve?chunks=0", "{}", "chunks: input should be"),
        ("/resolve?threshold=0.1", "{}", "threshold goes with rewrite=true or chunks"),
        ("/resolve?phrases=true&chunks=9", "{}", "phrases goes with rewrite=true"),
        ("/resolve?every=true&chunks=9", "{}", "every goes with rewrite=true"),
        ("/resolve?aliases=Al|Bo&aliases=Bo", "{}", "'Bo' is given for two entities"),
        ("/choose", '{"text": "He won.", "pronoun": "He"}', "candidates: field required"),
        ("/choose", '{"text": "He won.", "pronoun": 0, "candidates": []}', "pronoun: give words of the text"),
        (
            "/choose",
            '{"text": "He won.", "pronoun": "He", "candidates": ["Al"]}',
            "'Al' is not among the words",
        ),
    ],
)
def test_a_bad_request_gets_its_cause(server, path, body, cause):
    response = server.post(path, data=body)
    assert response.status_code == 422
    assert cause in response.json()["error"]


@pytest.mark.parametrize("path", ["/resolve", "/choose", "/"])
def test_a_large_body_is_refused_before_it_is_sent(server, path):
    connection = HTTPConnection(server.address.removeprefix("http://"), timeout=30)
    connection.request("POST", path, headers={"Content-Length": "100001"})
    response = connection.getresponse()
    assert response.status == 413
    assert b"over 100,000 bytes" in response.read()
    connection.close()


def test_a_body_of_unstated_length_is_bounded_too(server):
    assert server.post("/resolve", data=iter([b" " * 99_998, b"[]"])).status_code == 200
    assert server.post("/resolve", data=iter([b" " * 99_999, b"[]"])).status_code == 413
    assert server.post("/resolve", data=b"[]", headers={"Content-Encoding": "gzip"}).status_code == 415


def test_generated_requests_get_the_answers_that_openapi_describes(server, tmp_path):
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.address}/openapi.json"]
    flags = (
        f"--checks {checks} --phases examples,fuzzing --seed 1 --max-examples 40 --generation-database none"
    )
    run = subprocess.run([*command, *flags.split()], cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout
    assert "Tested: 3" in run.stdout


def test_the_benchmark_runs(tiny_model, samples, monkeypatch, capsys):
    flags = ["--model", tiny_model, "--data", samples / "gap-dev.tsv", "--seconds", 0.5]
    monkeypatch.setattr("sys.argv", ["serve.py", *map(str, flags)])
    runpy.run_path(str(Path(__file__).parents[3] / "benchmarks" / "serve.py"), run_name="__main__")
    assert "errors: 0 of" in capsys.readouterr().out
