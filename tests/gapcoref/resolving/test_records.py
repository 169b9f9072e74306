import gzip
import json

import pytest

from gapcoref.batch.options import JobOptions
from gapcoref.batch.records import list_files, read_records
from gapcoref.data_prep.utilities.errors import GapcorefWarning, InputError
from gapcoref.resolving.passages import passage_of

RECORDS = [{"id": 1, "text": "José won.\u2028He wept."}, {"id": 2, "text": "Hi"}]
LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)


@pytest.fixture
def read(tmp_path):
    def read(data, name="input", *, kind=None, limit=1000):
        (tmp_path / name).write_bytes(data)
        return list(read_records([tmp_path / name], JobOptions("", input_format=kind, max_characters=limit)))

    return read


@pytest.mark.parametrize(
    "data",
    [
        LINES.encode(),
        LINES.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        LINES.replace("\n", "\r").encode(),
        LINES.encode("utf-16"),
        gzip.compress(LINES.encode()),
        json.dumps(RECORDS, indent=2).encode(),
        "\n".join(json.dumps(record, indent=2) for record in RECORDS).encode(),
    ],
)
def test_json_as_it_is_saved(read, data):
    assert [record.value for record in read(data)] == RECORDS


def test_a_bad_line_spoils_no_other(read):
    lines = [
        b'{"text": "a',
        b"",
        b"[1]",
        b'{"text": "\xff"}',
        b'{"text": "a", "text": "b"}',
        b'{"text": "ok"}',
    ]
    *bad, good = read(b"\n".join(lines))
    assert (good.line, good.value) == (6, {"text": "ok"})
    causes = {1: "not valid JSON", 3: "expected a JSON object", 4: "0xFF", 5: "occurs twice"}
    assert [record.line for record in bad] == list(causes)
    assert all(causes[record.line] in record.value.cause for record in bad)


def test_an_endless_line_is_passed_over(read):
    long, good = read(b'{"text": "' + b"a" * 25_000_000 + b'"}\n{"text": "ok"}')
    assert "too long" in long.value.cause
    assert (good.line, good.value) == (2, {"text": "ok"})


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_a_text_is_untouched_and_its_encoding_known(read, codec):
    text = "[Laughs]\r\n\r\n  José won. "
    [record] = read(text.encode(codec))
    mark, found = record.encoding
    assert record.value == text
    assert mark + text.encode(found) == text.encode(codec)


def test_the_kind_can_be_named(read):
    assert read(LINES.encode(), kind="text")[0].value == LINES


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"%PDF-1.4", "a PDF"),
        (b"word " * 9000, "over 1,000 characters"),
        (gzip.compress(b"text" * 9)[:-9], "gzip"),
    ],
)
def test_files_that_cannot_be_read(read, data, cause):
    assert cause in read(data)[-1].value.cause


def test_a_folder_gives_its_texts_but_not_the_output(tmp_path):
    for name in ("b.txt", "a/c.md", ".hidden", "out.jsonl", "photo.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    with pytest.warns(GapcorefWarning, match="photo.png"):
        assert list_files([tmp_path], [tmp_path / "out.jsonl"]) == [tmp_path / "a/c.md", tmp_path / "b.txt"]
    with pytest.raises(InputError, match="both read and written"):
        list_files([tmp_path / "b.txt"], [tmp_path / "b.txt"])


def test_given_words_are_spaced_and_keep_their_speakers():
    record = {"sentences": [["I", "ca", "n't", "\n"], [], ["Go", "!"]], "speakers": [["A"] * 4, [], [7, 7]]}
    passage = passage_of(record, 100)
    assert passage.text == "I can't Go!"
    assert passage.tokenised.document.speakers == ("A", "A", "A", "7", "7")


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (None, "not NoneType"),
        (b"text", "not bytes"),
        (["Mary", "won"], "ambiguous"),
        ([["Mary", 3]], "lists of words"),
        ({"body": "Hi"}, "its fields are .'body'."),
        ({"text": None}, "must be a string"),
        ([{"text": "Hi"}], 'turn 1 needs a "speaker"'),
        ({"sentences": [["Hi"]], "speakers": [[]]}, "one speaker for each word"),
        ("a" * 101, "101 characters and the limit is 100"),
    ],
)
def test_input_that_is_refused(given, cause):
    with pytest.raises(InputError, match=cause):
        passage_of(given, 100)
