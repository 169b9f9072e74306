import enum
import gzip
import json
from email.message import EmailMessage

import pydantic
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
        (b"%PDF-1.4", "a PDF, not text; convert it to Markdown, as `markitdown"),
        (b"word " * 9000, "over 1,000 characters"),
        (gzip.compress(b"text" * 9)[:-9], "gzip"),
    ],
)
def test_files_that_cannot_be_read(read, data, cause):
    assert cause in read(data)[-1].value.cause


def test_a_folder_gives_its_texts_but_not_the_rejects(tmp_path):
    names = ["a/c.md", "b.eml", "b.srt", "b.txt", "b.vtt"]
    for name in (*names, ".hidden", "rejects.jsonl", "photo.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    with pytest.warns(GapcorefWarning, match="photo.png"):
        assert list_files([tmp_path], tmp_path / "rejects.jsonl") == [tmp_path / name for name in names]


@pytest.mark.parametrize("filler", [b"a", b"\n"])
def test_gzipped_input_with_no_end_of_line_or_no_record_is_given_up(read, filler):
    """It unpacks to 10 GB."""
    records = read(gzip.compress(b'{"text": "ok"}\n{') + gzip.compress(filler * 10**7) * 1000, "a.jsonl.gz")
    assert (records[0].value, "read no further" in records[-1].value.cause) == ({"text": "ok"}, True)


def test_a_page_is_read_in_the_charset_that_it_declares(read):
    page = '<!doctype html><meta charset="iso-8859-2"><p>Łucja Wałęsa'
    for codec in ("iso8859-2", "utf-8"):
        [record] = read(page.encode(codec))
        assert (record.value, record.encoding.codec) == (page, codec)


def test_attachments_do_not_count_against_the_length_of_an_e_mail(read):
    mail = EmailMessage()
    mail["From"] = "Ann"
    mail.set_content("I won.")
    mail.add_attachment(bytes(9000), "image", "png")
    assert [record.value for record in read(bytes(mail))] == ["From: Ann\n\nI won.\n"]


@pytest.mark.parametrize(
    ("items", "count"),
    [
        ([{"speaker": "Ann", "text": "Hi"}, {"speaker": "Bo", "text": "Ho"}], 1),
        ([{"id": 1, "speaker": "Ann", "text": "Hi"}, {"id": 2, "speaker": "Bo", "text": "Ho"}], 2),
        (
            [{"role": "user", "content": "Hi"}, {"type": "function_call"}, {"role": "user", "content": "Ho"}],
            1,
        ),
    ],
)
def test_a_list_of_turns_is_one_record(read, items, count):
    assert len(read(json.dumps(items).encode())) == count


def test_a_tool_s_result_is_not_the_user_s():
    result = {"type": "tool_result", "content": [{"type": "text", "text": "Ann won"}]}
    passage = passage_of(
        [
            {"role": "assistant", "content": [{"type": "tool_use", "input": {}}]},
            {"role": "user", "content": [result, {"type": "text", "text": "Why"}]},
            {"type": "function_call_output", "output": "Luck"},
        ],
        100,
    )
    assert passage.text == "\nAnn won\n\nWhy\nLuck"
    assert passage.tokenised.document.speakers == ("tool", "tool", "user", "tool")


def test_messages_may_be_an_sdk_s_objects():
    class Role(str, enum.Enum):  # noqa: UP042 (`str` of a StrEnum is its value already)
        USER = "user"

    class Block(pydantic.BaseModel):
        type: str = "text"
        text: str
        citations: list | None = None

    class Message(pydantic.BaseModel):
        role: str = "assistant"
        content: list[Block]

    cited = [Block(text="It says "), Block(text="Ann won", citations=[]), Block(text="."), Block(text="Bye")]
    passage = passage_of([Message(content=cited), {"role": Role.USER, "content": [Block(text="Oh")]}], 100)
    assert passage.text == "It says Ann won.\n\nBye\nOh"
    assert [turn.speaker for turn in passage.turns] == ["assistant", "user"]
    assert json.loads(json.dumps(passage.fields))["turns"][1]["content"] == [{"text": "Oh", "type": "text"}]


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
