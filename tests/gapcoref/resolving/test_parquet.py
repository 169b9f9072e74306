import io
import json
import warnings
from decimal import Decimal
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

pa, pq = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")

TEXT = "Mary met John. She gave him her ticket, and he thanked her."
TURNS = [{"speaker": "Ann", "text": "I won."}, {"speaker": "Bob", "text": "You did."}]
MENTION = (
    "struct<start: int64, end: int64, text: string, word_start: int64, word_end: int64, kind: string, "
    "confidence: double, head: string, head_start: int64>"
)
TABLE = pa.table(
    {
        "id": pa.array([1, 2, 3], pa.uint8()),
        "text": pa.array([TEXT, None, ""], pa.large_string()),
        "seen": pa.array([1_000_000_001, 2, None], pa.timestamp("ns", "UTC")),
        "price": pa.array([Decimal("1.10"), None, Decimal("3.00")], pa.decimal128(5, 2)),
        "image": [b"\xff\0", b"", None],
        "score": pa.array([float("inf"), 0.5, None], pa.float32()),
        "language": pa.array(["en", "fr", "en"]).dictionary_encode(),
        "tags": pa.array([[("a", 1)], [], None], pa.map_(pa.string(), pa.int16())),
        "visits": pa.array([[{"on": 1}], [], None], pa.list_(pa.struct({"on": pa.date32()}))),
    }
)


@pytest.fixture
def resolve(cli, tiny_resolver, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("gapcoref.batch.job.load", lambda *_, **__: tiny_resolver)
    return lambda *arguments: cli("resolve", *arguments)


def lines_of(name):
    return [json.loads(line) for line in Path(name).read_text().splitlines()]


def write_lines(*records):
    Path("in.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))


@pytest.mark.parametrize("rows_a_group", [1, 3])
def test_columns_keep_their_types_and_bad_rows_go(resolve, rows_a_group):
    pq.write_table(TABLE, "in.parquet", row_group_size=rows_a_group)
    assert resolve("-i", "in.parquet", "-o", "out.parquet").code == 2
    before, out = pq.read_table("in.parquet").drop_columns("text"), pq.read_table("out.parquet")
    results = ["text", "clusters", "quotes", "turn_results", "unresolved"]
    assert out.schema.names == [*before.schema.names, *results]
    assert out.select(before.schema.names).schema == before.schema
    assert out["seen"].cast(pa.int64()).to_pylist() == [1_000_000_001, None]
    others = [name for name in before.schema.names if name != "seen"]
    assert out.select(others).to_pylist() == before.select(others).to_pylist()[::2]
    assert out["clusters"].to_pylist() == [json.loads(resolve(TEXT).out)["clusters"], []]
    [reject] = lines_of("out.rejects.jsonl")
    assert (reject["line"], reject["cause"]) == (2, '"text" must be a string, not None')


def test_parquet_values_become_json(resolve):
    pq.write_table(TABLE.slice(0, 1), "table")
    assert resolve("-i", "table", "-o", "out.jsonl").code == 0
    [result] = lines_of("out.jsonl")
    assert result.pop("clusters")
    assert result.pop("quotes") == []
    assert result == {
        "id": 1,
        "text": TEXT,
        "seen": "1970-01-01 00:00:01.000000001Z",
        "price": "1.10",
        "image": "/wA=",
        "score": None,
        "language": "en",
        "tags": [["a", 1]],
        "visits": [{"on": "1970-01-02"}],
    }


@pytest.mark.parametrize("records", [[], [{"text": ""}], [{"text": TEXT}], [{"text": 7}]])
def test_the_results_have_one_schema(resolve, records):
    write_lines(*records)
    resolve("-i", "in.jsonl", "-o", "out.parquet")
    assert {field.name: str(field.type) for field in pq.read_schema("out.parquet")} == {
        "text": "string",
        "clusters": f"list<element: struct<main: {MENTION}, mentions: list<element: {MENTION}>, "
        "type: string, pronouns: list<element: string>>>",
        "quotes": "list<element: struct<start: int64, end: int64, text: string, "
        f"speaker: {MENTION}, cluster: int64, confidence: double, "
        f"addressee: {MENTION}, addressee_cluster: int64>>",
        "turn_results": "list<element: struct<text_start: int64>>",
        "unresolved": "string",
    }


def test_parquet_holds_what_json_does(resolve):
    write_lines({"text": TEXT}, {"turns": TURNS})
    for out in ("out.parquet", "out.jsonl"):
        assert resolve("-i", "in.jsonl", "-o", out, "--rewrite", "--threshold", "0").code == 0
    (prose, talk), lines = pq.read_table("out.parquet").to_pylist(), lines_of("out.jsonl")
    assert prose == lines[0] | {"turns": None, "turn_results": None, "unresolved": None}
    assert talk["turns"] == TURNS
    assert [turn | added for turn, added in zip(TURNS, talk["turn_results"], strict=True)] == lines[1][
        "turns"
    ]


@pytest.mark.parametrize(
    ("values", "kind", "stored"),
    [
        ([None, 2**60, 1], "int64", [None, 2**60, 1]),
        ([1, 1.5], "double", [1.0, 1.5]),
        ([[], [None, "a"]], "list<element: string>", [[], [None, "a"]]),
        ([{}, {"a": 1}], "struct<a: int64>", [{"a": None}, {"a": 1}]),
        ([1, "1"], "string", ["1", '"1"']),
        ([1.5, True], "string", ["1.5", "true"]),
        ([2**60 + 1, 0.5], "string", [str(2**60 + 1), "0.5"]),
        ([[1.5, True]], "string", ["[1.5, true]"]),
        ([["a"], "bc"], "string", ['["a"]', '"bc"']),
        ([2**70], "string", [str(2**70)]),
        ([{}, None], "string", ["{}", None]),
        ([[1], {"a": 1}], "string", ["[1]", '{"a": 1}']),
    ],
)
def test_a_json_field_takes_the_type_of_all_its_values(resolve, values, kind, stored):
    write_lines(*({"text": "", "field": value} for value in values))
    code, _, err = resolve("-i", "in.jsonl", "-o", "out.parquet")
    column = pq.read_table("out.parquet")["field"]
    assert (code, str(column.type), column.to_pylist()) == (0, kind, stored)
    assert ("as JSON text" in err) == (kind == "string")


def test_what_parquet_cannot_hold_is_rejected(resolve):
    write_lines({"text": "\ud800"}, {"text": "Hi"})
    assert "line 1: a string holds half of a surrogate" in resolve("-i", "in.jsonl", "-o", "out.parquet").err
    assert pq.read_table("out.parquet")["text"].to_pylist() == ["Hi"]


def test_unmarked_strings_and_null_texts(resolve):
    pq.write_table(
        pa.table({"text": ["José".encode(), b"\xe9", None], "turns": [None, None, TURNS]}), "in.parquet"
    )
    assert 'line 2: "text" is not valid UTF-8' in resolve("-i", "in.parquet", "-o", "out.parquet").err
    assert pq.read_table("out.parquet")["text"].to_pylist() == ["José", "I won.\nYou did."]


def test_a_folder_of_parts(resolve):
    Path("parts").mkdir()
    Path("parts/_SUCCESS").touch()
    pq.write_table(pa.table({"body": ["a"], "n": [None]}), "parts/0.parquet")
    Path("parts/1.parquet").write_bytes(Path("parts/0.parquet").read_bytes()[:-20])
    pq.write_table(pa.table({"body": ["b"], "n": [2], "new": [True]}), "parts/2.parquet")
    arguments = ("-i", "parts", "-o", "out.parquet", "--text-field", "body")
    assert "1.parquet: cannot read this as Parquet" in resolve(*arguments).err
    assert pq.read_table("out.parquet", columns=["text", "n", "new"]).to_pydict() == {
        "text": ["a", "b"],
        "n": [None, 2],
        "new": [None, True],
    }
    pq.write_table(pa.table({"body": ["c"], "n": ["three"]}), "parts/3.parquet")
    assert '3.parquet: the column "n" is string here, and int64 in an earlier file' in resolve(*arguments).err


def test_each_result_stays_with_its_row_across_batches_and_repeated_files(resolve):
    texts = [None if number % 7 == 0 else " " * (number % 3) for number in range(600)]
    pq.write_table(pa.table({"n": range(600), "text": texts}), "in.parquet", row_group_size=400)
    assert resolve("-i", "in.parquet", "in.parquet", "-o", "out.parquet").code == 2
    kept = [{"n": number, "text": text} for number, text in enumerate(texts) if text is not None]
    assert pq.read_table("out.parquet", columns=["n", "text"]).to_pylist() == kept * 2


def test_a_pipe_is_refused(resolve, monkeypatch):
    pq.write_table(TABLE, "in.parquet")
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(Path("in.parquet").read_bytes())))
    assert "Parquet cannot be read from a pipe" in resolve().err


JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**65), 2**65)
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text("ab", max_size=2),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("xy"), inner, max_size=2),
    max_leaves=4,
)


def exact(value):
    """Equal only for the same JSON, where 1 is 1.0 and a null field is an absent one."""
    if isinstance(value, dict):
        return {key: exact(item) for key, item in value.items() if item is not None}
    return [*map(exact, value)] if isinstance(value, list) else (value, isinstance(value, bool))


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(JSON, min_size=1, max_size=3))
def test_no_json_value_changes_in_parquet(values):
    from gapcoref.batch.writers.parquet import _json_columns, _json_types

    rows = [{"field": value} for value in values]
    with warnings.catch_warnings(action="ignore"):
        types = _json_types(lambda: ([row] for row in rows), ())
    stored = _json_columns(rows, types)[0].to_pylist()
    if types["field"] is None:
        stored = [value and json.loads(value) for value in stored]
    assert exact(stored) == exact(values)


def test_parquet_keeps_nan(resolve):
    write_lines({"text": "", "score": float("nan")})
    resolve("-i", "in.jsonl", "-o", "out.parquet")
    assert pq.read_table("out.parquet")["score"].is_nan().to_pylist() == [True]


def test_nulls_in_lists_and_structs_and_the_user_s_clusters_are_kept(resolve):
    row = {"text": "Hi", "labels": [None] * 3, "parts": [{"name": None}] * 2, "clusters": "gold"}
    pq.write_table(pa.Table.from_pylist([row]), "in.parquet")
    row["input_clusters"], row["clusters"] = "gold", []
    assert resolve("-i", "in.parquet", "-o", "out.parquet").code == 0
    for result in (pq.read_table("out.parquet").to_pylist()[0], json.loads(resolve("-i", "in.parquet").out)):
        assert result | row == result


def test_a_foreign_row_says_why_it_has_no_clusters(resolve):
    write_lines(*({"text": own, "unresolved": 7} for own in (TEXT, "Maria ging nach Hause. Sie war müde.")))
    assert resolve("-i", "in.jsonl", "-o", "out.parquet").code == 0
    assert pq.read_table("out.parquet", columns=["unresolved", "input_unresolved"]).to_pydict() == {
        "unresolved": [None, "not English; it looks like German"],
        "input_unresolved": [7, 7],
    }
