"""Nothing of the user's is overwritten, lost, left on disk or kept waiting."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from gapcoref.data_prep.formats.reading import read_documents
from gapcoref.data_prep.utilities.errors import GapcorefWarning

TEXT = "Mary lost her keys."


def write_records(*records):
    Path("in.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("-i notes/a.txt -o notes/a.txt", "both read and written"),
        ("-i notes/a.txt -o link.txt", "both read and written"),
        ("-i notes -o notes/a.txt", "among the inputs"),
        ("-i notes -o notes/deep/new.jsonl", "among the inputs"),
        ("-i notes --rejects notes/a.txt", "among the inputs"),
        ("-i notes/a.txt --rejects notes/a.txt", "both read and written"),
        ("Hi --aliases names.txt -o names.txt", "both read and written"),
        ("-i notes/a.txt -o notes/a.ann", "may hold corrections"),
    ],
)
def test_no_input_or_annotation_is_replaced(resolve, arguments, cause):
    Path("notes").mkdir()
    files = {"notes/a.txt": TEXT, "notes/a.ann": "T1\tMention 0 4\tMary\n", "names.txt": "Mary | May"}
    for name, text in files.items():
        Path(name).write_text(text)
    Path("link.txt").symlink_to("notes/a.txt")
    code, _, err = resolve(*arguments.split())
    assert (code, cause in err) == (2, True)
    assert {name: Path(name).read_text() for name in files} == files


def test_a_redirected_input_is_not_replaced(resolve, cli, monkeypatch):
    Path("a.txt").write_text(TEXT)
    with Path("a.txt").open() as file:
        monkeypatch.setattr("sys.stdin", file)
        assert "both read and written" in cli("resolve", "-o", "a.txt").err


def test_convert_keeps_its_input(resolve, cli):
    write_records({"sentences": [["Hi"]], "note": "mine"})
    assert "both read and written" in cli("convert", "in.jsonl", "in.jsonl").err
    assert "among the inputs" in cli("convert", ".", "out.conll").err


def test_piped_input_leaves_no_rejects_file_unless_one_is_named(resolve):
    lines = b'{"text": "Hi"}\n' + b'{"text": 7}\n' * 12
    code, _, err = resolve(stdin=lines)
    assert (code, err.count("must be a string"), list(Path().iterdir())) == (2, 12, [])
    resolve("--rejects", "bad.jsonl", stdin=lines)
    assert Path("bad.jsonl").read_text().count("\n") == 12


@pytest.mark.parametrize("out", ["out.conll", "out.conllu", "out.brat"])
def test_a_record_that_a_corpus_cannot_hold_is_rejected_alone(resolve, out):
    turns = [{"speaker": "Ann ", "text": "I won."}, {"speaker": "Bo\tLi", "text": "I lost."}]
    unwritable = {"id": "b", "sentences": [["\ud800"]]}
    write_records(
        {"id": "aB", "text": TEXT}, unwritable, {"id": "Ab", "turns": turns}, {"id": "c", "text": ""}
    )
    code, _, err = resolve("-i", "in.jsonl", "-o", out)
    assert (code, "rejected 1 of 4" in err, len(read_documents(out))) == (2, True, 3), err
    assert json.loads(Path("out.rejects.jsonl").read_text())["line"] == 2


def test_a_pipe_answers_each_line_before_the_next_is_written(resolver):
    command = [sys.executable, "-m", "gapcoref", "resolve"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with ThreadPoolExecutor() as pool, subprocess.Popen(command, bufsize=0, **pipes) as process:
        try:
            for number in range(3):
                process.stdin.write(json.dumps({"id": number, "text": TEXT}).encode() + b"\n")
                assert json.loads(pool.submit(process.stdout.readline).result(300))["id"] == number
            # The reader leaves while the input is still open, as `head` does.
            process.stdout.close()
            process.stdin.write(b'{"text": "Hi"}\n')
            assert (process.wait(300), b"error" in process.stderr.read().lower()) == (0, False)
        finally:
            process.kill()


def test_a_foreign_text_is_left_as_it_is(resolver):
    danish = [{"speaker": "Anna", "text": "I bor her i byen. Hun er her, og hun bor ikke i huset med mig."}]
    with pytest.warns(GapcorefWarning, match="not English") as caught:
        foreign, english = resolver.resolve_many([danish, TEXT])
    assert (len(caught), foreign.clusters, foreign.edits(speakers=True, threshold=0)) == (1, (), ())
    assert [chunk.text for chunk in foreign.chunks(100)] == [foreign.text]
    assert len(english.clusters) == 1


def test_a_batch_names_its_foreign_record_once(resolve):
    write_records({"id": "en", "text": TEXT}, {"id": "de-7", "text": "Maria ging nach Hause. Sie war müde."})
    code, _, err = resolve("-i", "in.jsonl", "-o", "out.jsonl")
    assert (code, err.count("not English"), "de-7 is not English" in err) == (0, 1, True)
    english, german = map(json.loads, Path("out.jsonl").read_text().splitlines())
    assert ("unresolved" in english, german["unresolved"]) == (False, "not English; it looks like German")


def test_an_e_mail_is_decoded_and_its_offsets_count_the_result(resolver):
    saved = "From: Ann Li\nContent-Transfer-Encoding: quoted-printable\n\nI=E2=80=99ve lost my keys.\n"
    result = resolver.resolve(saved)
    assert result.text == "From: Ann Li\n\nI’ve lost my keys.\n"
    assert [result.text[own.start : own.end] for own in result.clusters[0]] == ["Ann Li", "I", "my"]
    assert resolver.resolve({"text": saved}).text == saved
    assert resolver.resolve({"text": saved}, text_format="email").to_json()["input_text"] == saved
