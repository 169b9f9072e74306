import json

import pytest

from gapcoref.data_prep.core.documents import Document
from gapcoref.data_prep.core.gap import TextSpan
from gapcoref.data_prep.formats.raw_text import TextClusters
from gapcoref.data_prep.formats.writing import write_documents
from gapcoref.data_prep.utilities.errors import GapcorefWarning, InputError

FIELDS = {
    "doc_key": "nw/wsj/23/wsj_2300_0",
    "sentences": [["Bo", "-LRB-"], ["He"]],
    "speakers": [
        ["-", "-"],
        [
            "Al",
        ],
    ],
    "clusters": [[[2, 2], [0, 0]]],
    "ner": [[0, 0, "PERSON"]],
}
DOCUMENT = Document(
    "nw/wsj/23/wsj_2300", (("Bo", "("), ("He",)), (((0, 0), (2, 2)),), genre="nw", speakers=("", "", "Al")
)


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(FIELDS),
        "\n" + json.dumps(FIELDS, indent=2) + "\r\n\r\n",
        json.dumps([FIELDS]),
        json.dumps(FIELDS | {"speakers": [None, "", "Al"], "clusters": [[[0.0, 0.0], ["2", "2"]], []]}),
    ],
)
def test_documents(parsed, text):
    assert parsed(text) == [DOCUMENT]


def test_other_fields_and_escapes_are_kept_when_written(parsed, tmp_path):
    write_documents(tmp_path / "out.jsonl", [parsed(json.dumps(FIELDS))[0].with_clusters((((0, 1),),))])
    assert json.loads((tmp_path / "out.jsonl").read_text()) == FIELDS | {"clusters": [[[0, 1]]]}


def test_predictions_are_not_mistaken_for_the_gold_beside_them(parsed):
    with pytest.warns(GapcorefWarning, match="predicted_clusters"):
        (document,) = parsed(json.dumps(FIELDS | {"predicted_clusters": [[[1, 1]]]}))
    assert document.clusters == (((1, 1),),)


def test_clusters_over_raw_text(parsed):
    mentions = [{"start": 2, "end": 5, "text": "Zoë"}, {"start": 7, "end": 10}]
    lines = [
        {"ID": 4, "text": "🙂 Zoë, she", "clusters": [{"main": mentions[0], "mentions": mentions}]},
        {"text": "Bo", "clusters": [[[0, 2]]]},
    ]
    assert parsed("\n".join(map(json.dumps, lines))) == [
        TextClusters("4", "🙂 Zoë, she", ((TextSpan(2, 5), TextSpan(7, 10)),)),
        TextClusters(None, "Bo", ((TextSpan(0, 2),),)),
    ]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"clusters": [[[0, 3]]]}, r"\[0, 3\] is not within words 0 to 2"),
        ({"clusters": [[[0, 0, 1]]]}, "must be .first word, last word."),
        ({"clusters": [[[True, True]]]}, "must be .first word, last word."),
        ({"speakers": [["a"], ["b", "c"]]}, '"speakers" must have the shape'),
        ({"sentences": ["Bo ran"]}, "must be lists of words"),
        ({"subtoken_map": [0]}, '"subtoken_map" must have the shape'),
    ],
)
def test_faults_are_named_with_their_line(parsed, change, message):
    with pytest.raises(InputError, match=f"line 3: .*{message}"):
        parsed(f"{json.dumps(FIELDS)}\n\n{json.dumps(FIELDS | change)}")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"text": "Bo", "clusters": [[{"start": 0, "end": 1, "text": "Bo"}]]}', 'the text there is "B"'),
        ('{"text": "Bo"}', '"clusters"'),
        ('{"sentences": [["a"', "not valid JSON at column 20"),
        ('{"a": ' + "[" * 100_000, "nested too deeply"),
        ('{"sentences": [["a"]], "clusters": [], "clusters": []}', "the key 'clusters' occurs twice"),
    ],
    ids=["wrong text", "no clusters", "cut short", "deep", "repeated key"],
)
def test_other_faults(parsed, text, message):
    with pytest.raises(InputError, match=message):
        parsed(text)
