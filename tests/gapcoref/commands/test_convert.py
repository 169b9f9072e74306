import json

import pytest

from gapcoref.data_prep.corpora.datasets import load_documents


def through_every_format(cli, source, folder):
    for name in ("a.conll", "b.conllu", "c.jsonl"):
        assert cli("convert", source, folder / name)[:2] == (0, "")
        source = folder / name
    return source


@pytest.mark.parametrize("key", ["story", "story_0", "nw/wsj/23/wsj_2300_0", "bc/cnn/00/cnn_0000_2"])
def test_json_comes_back_as_it_was(cli, tmp_path, key):
    fields = {
        "doc_key": key,
        "sentences": [["Zoë", "saw", "her", "dog"], ["It", "(", "#"]],
        "speakers": [["Ann Lee"] * 4, ["Bo", "-", "Al"]],
        "clusters": [[[0, 0], [2, 2]], [[2, 3], [4, 4]]],
    }
    (tmp_path / "in.jsonlines").write_text(json.dumps(fields))
    assert json.loads(through_every_format(cli, tmp_path / "in.jsonlines", tmp_path).read_text()) == fields


@pytest.mark.parametrize("name", ["ontogum:dev", "litbank:dev"])
def test_real_corpora_lose_nothing(cli, shared, tmp_path, name):
    before, after = (
        [(d.key, d.genre, d.sentences, d.speakers, sorted(d.clusters)) for d in load_documents(source)]
        for source in (name, through_every_format(cli, name, tmp_path))
    )
    assert after == before


@pytest.mark.parametrize(("out", "message"), [("out.txt", "the suffix"), ("out.conll", "holds GAP answers")])
def test_bad_input_exits_with_one_message(cli, tmp_path, out, message):
    (tmp_path / "in.tsv").write_text("t-1\tTRUE\tFALSE\n")
    result = cli("convert", tmp_path / "in.tsv", tmp_path / out)
    assert (result.code, result.err.count("\n"), message in result.err) == (2, 1, True)
    assert not (tmp_path / out).exists()
