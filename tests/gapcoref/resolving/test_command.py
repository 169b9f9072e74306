import gzip
import io
import json
from pathlib import Path

import pytest

TEXT = "Mary lost her keys."


def lines_of(text):
    return [json.loads(line) for line in text.splitlines()]


def test_a_pipe_gets_json_and_nothing_else(resolve):
    code, out, err = resolve(TEXT)
    [result] = lines_of(out)
    assert (code, err, list(result)) == (0, "", ["text", "clusters", "quotes"])
    assert [(m["start"], m["end"]) for m in result["clusters"][0]["mentions"]] == [(0, 4), (10, 13)]
    assert resolve(stdin=TEXT.encode()).out == out


def test_a_terminal_gets_colour(resolve, monkeypatch):
    assert resolve(TEXT, "--no-json").out == "[Mary]1 lost [her]1 keys.\n\n1  Mary: Mary, her\n"
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("NO_COLOR", "")
    assert "\x1b[36mMary" in resolve(TEXT).out
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b" not in resolve(TEXT).out


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_rewriting_a_file_keeps_its_other_bytes(resolve, codec):
    Path("in.txt").write_bytes("  Mary lost\r\nher “keys”.".encode(codec))
    assert resolve("-i", "in.txt", "--rewrite", "--every", "-o", "out.txt").code == 0
    assert Path("out.txt").read_bytes() == "  Mary lost\r\nMary's “keys”.".encode(codec)


def test_json_lists_the_edits(resolve):
    [result] = lines_of(resolve(TEXT, "--rewrite", "--every", "--json").out)
    assert result["rewritten"] == "Mary lost Mary's keys."
    assert [(e["start"], e["end"], e["replacement"]) for e in result["edits"]] == [(10, 13, "Mary's")]


def test_a_batch_sets_bad_records_aside(resolve):
    good = {"id": "a", "text": TEXT, "meta": {"tags": [1, None, "\u2028\ud800"]}}
    Path("in.jsonl").write_text(
        f'{json.dumps(good)}\n{{"id": "b"\n{{"text": 7}}\n{{"id": "d", "text": ""}}\n'
    )
    code, _, err = resolve("-i", "in.jsonl", "-o", "out.jsonl")
    first, last = lines_of(Path("out.jsonl").read_text(encoding="utf-8"))
    rejects = lines_of(Path("out.rejects.jsonl").read_text())
    assert (code, first | good, last["id"]) == (2, first, "d")
    assert [(reject["line"], reject["record"]) for reject in rejects] == [
        (2, '{"id": "b"'),
        (3, '{"text": 7}'),
    ]
    assert err.endswith("error: rejected 2 of 4 records; see out.rejects.jsonl\n")

    Path("in.jsonl").write_text(json.dumps(good))
    assert resolve("-i", "in.jsonl", "-o", "out.jsonl").code == 0
    assert not Path("out.rejects.jsonl").exists()


def test_files_and_folders_are_named_in_order(resolve):
    Path("notes").mkdir()
    for name, data in {
        "z.txt": b"Hi",
        "notes/a.txt": b"",
        "notes/b.txt": b"\0\0\xff",
        "notes/c.md": b"Ho",
    }.items():
        Path(name).write_bytes(data)
    code, out, _ = resolve("-i", "z.txt", "notes")
    assert (code, [Path(result["id"]).name for result in lines_of(out)]) == (2, ["z.txt", "a.txt", "c.md"])
    assert Path(lines_of(Path("gapcoref.rejects.jsonl").read_text())[0]["file"]).name == "b.txt"


def test_another_field_can_hold_the_text(resolve):
    record = {"body": TEXT, "text": "mine", "clusters": 1, "input_clusters": 2, "quotes": []}
    [result] = lines_of(resolve("--text-field", "body", stdin=json.dumps(record).encode()).out)
    assert result["text"] == TEXT
    kept = {"input_text": "mine", "input_input_clusters": 1, "input_clusters": 2, "input_quotes": []}
    assert result | kept == result


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["Mary", "won"], "put the text in quotes"),
        (["-i", "absent.txt"], "absent.txt: no such file"),
        ([TEXT, "--every"], "goes with --rewrite"),
        ([TEXT, "--every", "--chunks", "9"], "--every goes with --rewrite\n"),
        ([TEXT, "--threshold", "0"], "--threshold goes with --rewrite or --chunks"),
        ([TEXT, "--rewrite", "--threshold", "nan"], "from 0 to 1"),
        ([TEXT, "--max-characters", "5"], "the limit is 5"),
        ([TEXT, "--model", "bas"], "no such model"),
        ([TEXT, "-o", "."], "this is a folder"),
    ],
)
def test_bad_usage_is_refused_before_the_model_loads(resolve, monkeypatch, arguments, cause):
    monkeypatch.delattr("gapcoref.batch.job.load")
    code, out, err = resolve(*arguments)
    assert (code, out, err.count("\n"), list(Path().iterdir())) == (2, "", 1, [])
    assert cause in err


def test_numbers_that_json_lacks_become_null(resolve):
    out = resolve(stdin=b'{"text": "NaN", "scores": [NaN, {"a": -Infinity}, 1e999, 0.5]}').out
    assert out == '{"text": "NaN", "scores": [null, {"a": null}, null, 0.5], "clusters": [], "quotes": []}\n'


def test_a_windows_1252_console_gets_valid_json_and_readable_text(resolve, monkeypatch):
    console = io.TextIOWrapper(io.BytesIO(), "cp1252")
    monkeypatch.setattr("sys.stdout", console)
    assert resolve("Łódź").code == 0
    console.isatty = lambda: True
    assert resolve("Łódź", "--rewrite").code == 0
    line, text = console.buffer.getvalue().decode("cp1252").splitlines()
    assert (json.loads(line)["text"], text) == ("Łódź", "\\u0141ód\\u017a")


def test_a_file_that_unpacks_past_the_size_limit_is_refused(resolve, monkeypatch):
    monkeypatch.setattr("gapcoref.data_prep.utilities.text_files.SIZE_LIMIT", 1_000_000)
    Path("a.json.gz").write_bytes(gzip.compress(b"{}\n") + gzip.compress(b" " * 3_000_000) * 200)
    code, out, err = resolve("-i", "a.json.gz")
    assert (code, out, "over the size limit" in err) == (2, "", True)


def test_a_loop_of_links_in_a_folder_spoils_no_other_file(resolve):
    Path("notes").mkdir()
    Path("notes/a.txt").symlink_to("a.txt")
    Path("notes/b.txt").write_text("Hi")
    code, out, err = resolve("-i", "notes")
    assert (code, len(lines_of(out)), "symbolic links" in err) == (2, 1, True)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("full", ["--out", "--rejects"])
def test_the_file_that_met_a_full_disk_is_named(resolve, full):
    Path("in.jsonl").write_text("".join(json.dumps({"text": t, "pad": "x" * 9000}) + "\n" for t in (7, "")))
    code, _, err = resolve("-i", "in.jsonl", "--out", "out.jsonl", full, "/dev/full")
    assert (code, err.splitlines()[-1]) == (2, "error: /dev/full: the disk is full")
    assert not [*Path().glob("*.partial"), *Path().glob("out*")]
