import pytest

from gapcoref.data_prep.corpora.datasets import OPEN_GENRES, fetch, load, load_documents, load_examples
from gapcoref.data_prep.formats.reading import read
from gapcoref.data_prep.formats.writing import write_examples
from gapcoref.data_prep.utilities.errors import InputError


def test_ontogum(shared):
    documents = load_documents("ontogum:dev")
    assert (len(documents), sum(len(document.words) for document in documents)) == (30, 28119)
    assert load("ontogum_open:dev") == [document for document in documents if document.genre in OPEN_GENRES]
    assert read(fetch("ontogum") / f"coref/ontogum/conllu/{documents[0].name}.conllu") == documents[:1]
    for document in documents:
        spaced = "".join(w + " " * s for w, s in zip(document.words, document.space_after, strict=True))
        texts = [
            line.removeprefix("# text = ") for line in document.source.lines if line.startswith("# text =")
        ]
        assert all(text in spaced for text in texts)


def test_native_mentions_lie_over_the_words_of_ontogum(shared):
    native, plain = load_documents("gum:train"), load_documents("ontogum:train")
    assert [document.with_clusters(()) for document in native] == [d.with_clusters(()) for d in plain]
    assert (len(native), sum(len(cluster) for d in native for cluster in d.clusters)) == (177, 49649)


def test_litbank(shared):
    splits = [load_documents(f"litbank:{split}") for split in ("train", "dev", "test")]
    documents = [document for split in splits for document in split]
    assert list(map(len, splits)) == [80, 10, 10]
    assert sum(len(document.words) for document in documents) == 210532
    assert sum(len(cluster) for document in documents for cluster in document.clusters) == 29103
    assert {(document.genre, document.speakers) for document in documents} == {("fiction", None)}


@pytest.mark.parametrize(("split", "rows"), [("development", 2000), ("validation", 454), ("test", 2000)])
def test_gap_is_written_back_byte_for_byte(shared, tmp_path, split, rows):
    examples = load_examples(f"gap:{split}")
    write_examples(tmp_path / "out.tsv", examples)
    assert len(examples) == rows
    assert (tmp_path / "out.tsv").read_bytes() == (fetch("gap") / f"gap-{split}.tsv").read_bytes()


@pytest.mark.parametrize(
    ("loader", "name", "message"),
    [
        (load, "gap:dev", "the datasets are gap:development, gap:validation, gap:test$"),
        (load, "litbank", "the datasets are litbank:train"),
        (load, "preco:dev", "the datasets are ontogum:train"),
        (load, "absent.conll", "no such file"),
        (load_documents, "gap:test", "holds GAP rows"),
        (load_examples, "litbank:dev", "holds documents"),
        (load, "ontonotes:dev", "gapcoref data ontonotes DIR"),
        (fetch, "preco", "the corpora are ontogum"),
    ],
)
def test_wrong_names_are_answered_with_right_ones(monkeypatch, tmp_path, loader, name, message):
    monkeypatch.setenv("GAPCOREF_HOME", str(tmp_path))
    with pytest.raises(InputError, match=message):
        loader(name)


@pytest.mark.parametrize("name", ["gap-train.tsv", "gap-dev.tsv"])
def test_the_gap_samples_are_written_back_byte_for_byte(samples, tmp_path, name):
    write_examples(tmp_path / name, load_examples(str(samples / name)))
    assert (tmp_path / name).read_bytes() == (samples / name).read_bytes()
