"""What every command does with an odd console, a full disk, a closed pipe or an unusable path."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from gapcoref.cli import reference_scorer

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full, links and file limits")
resource = pytest.importorskip("resource")

DOCUMENT = {"doc_key": "Łódź\x1b[2J", "sentences": [["Ann", "she"]], "clusters": [[[0, 0], [1, 1]]]}
SCORE = ("-m", "gapcoref", "score", "key.jsonl", "key.jsonl", "--per-document")
SCORER = ("-c", "from gapcoref.cli.reference_scorer import main; main()", "muc", "key.jsonl", "key.jsonl")


@pytest.fixture(autouse=True)
def key(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("key.jsonl").write_text(json.dumps(DOCUMENT))


def python(*arguments, variables=None, **options):
    root = str(Path(reference_scorer.__file__).parents[2])
    environment = os.environ | {"PYTHONPATH": root} | (variables or {})
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.run([sys.executable, *arguments], env=environment, **streams | options)


@pytest.fixture
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


@pytest.mark.parametrize("command", [SCORE, SCORER])
def test_a_windows_1252_console_gets_readable_text_and_no_escapes(command):
    done = python(*command, variables={"PYTHONIOENCODING": "cp1252"})
    out = done.stdout.decode("cp1252")
    assert (done.returncode, "\\u0141ód\\u017a" in out, "\x1b" in out) == (0, True, False)


@pytest.mark.parametrize("command", [SCORER, ("-m", "gapcoref", "--help")])
def test_a_closed_pipe_is_no_error(command, closed_pipe):
    done = python(*command, stdout=closed_pipe)
    assert (done.returncode, done.stderr) == (0, b"")


def test_work_is_finished_though_nobody_reads_the_messages(closed_pipe):
    Path("key.jsonl").write_bytes(
        json.dumps(DOCUMENT | {"x": "é"}, ensure_ascii=False).encode("cp1252", "ignore")
    )
    done = python("-m", "gapcoref", "convert", "key.jsonl", "out.jsonl", stderr=closed_pipe)
    assert (done.returncode, json.loads(Path("out.jsonl").read_bytes())["x"]) == (0, "é")


@pytest.mark.parametrize(("out", "unbuffered"), [("/dev/full", ""), ("cut.txt", "1")])
def test_a_full_disk_is_an_error(out, unbuffered):
    with Path(out).open("wb") as file:
        done = python(
            *SCORE,
            variables={"PYTHONUNBUFFERED": unbuffered, "PYTHONDONTWRITEBYTECODE": "1"},
            stdout=file,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50, 50)),
        )
    assert (done.returncode, done.stderr.count(b"\n")) == (2, 1)
    assert done.stderr.startswith(b"error: standard output: the disk is full")


@pytest.mark.parametrize("path", ["~nobody-here/a.jsonl", "loop.jsonl", "a" * 300 + ".jsonl"])
@pytest.mark.parametrize(
    "command",
    [
        "resolve -i {}",
        "resolve Hi -o {}",
        "resolve Hi --rejects {}",
        "predict {} -o out.jsonl",
        "predict key.jsonl -o {}",
        "evaluate {}",
        "score key.jsonl {}",
        "errors key.jsonl key.jsonl --html {}",
        "compare key.jsonl key.jsonl {}",
        "bias {}",
        "bias --export {}",
        "convert key.jsonl {}",
        "data ontonotes {}",
        "model export base {}",
        "train --config {}",
        "run demo --out {}",
    ],
)
def test_an_unusable_path_gets_one_line(cli, command, path):
    Path("loop.jsonl").symlink_to("loop.jsonl")
    code, out, err = cli(*command.format(path).split())
    assert (code, out, err.count("\n"), len(list(Path().iterdir()))) == (2, "", 1, 2)


def test_a_home_folder_that_does_not_exist_gets_one_line(cli, monkeypatch):
    monkeypatch.setenv("GAPCOREF_HOME", "~nobody-here/cache")
    code, _, err = cli("cache", "info")
    assert (code, err.count("\n"), "home folder" in err) == (2, 1, True)


def test_escapes_in_errors_and_warnings_are_spelled_out(cli):
    Path("\x1b[2J\r.jsonl").write_bytes(b'{"doc_key": "\xe9"}')
    code, _, err = cli("score", "key.jsonl", "\x1b[2J\r.jsonl")
    warning, error = err.splitlines()
    assert (code, warning[:25], error[:23]) == (2, "warning: \\x1b[2J\\r.jsonl ", "error: \\x1b[2J\\r.jsonl,")


def test_convert_writes_no_nan(cli):
    Path("key.jsonl").write_text(json.dumps(DOCUMENT | {"score": float("nan")}))
    assert cli("convert", "key.jsonl", "out.jsonl").code == 0
    assert json.loads(Path("out.jsonl").read_bytes()) == DOCUMENT | {"score": None}
