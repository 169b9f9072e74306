import gzip
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gapcoref
from gapcoref.data_prep.corpora.datasets import load_documents, load_examples, needed_by
from gapcoref.data_prep.corpora.wikipedia import wikipedia_passages
from gapcoref.data_prep.formats import prose_files
from gapcoref.data_prep.formats.prose_files import is_prose, read_prose
from gapcoref.data_prep.text.reading import read_text
from gapcoref.data_prep.text.tokenising import tokenise
from gapcoref.data_prep.utilities.errors import InputError


def test_a_folder_gives_the_prose_of_each_kind_of_file(tmp_path):
    (tmp_path / "deep").mkdir()
    (tmp_path / "a.txt.gz").write_bytes(gzip.compress("Zoë left.\r\n".encode("utf-16")))
    (tmp_path / "b.md").write_text("---\ntitle: no\n---\n# Heron\n\n[It](http://x.org) flies.\n")
    (tmp_path / "deep/c.html").write_text("<script>no()</script><p>Tom &amp; Ann</p>")
    (tmp_path / "empty.txt").touch()
    (tmp_path / "logo.png").write_bytes(b"\x89PNG\0")
    assert is_prose(tmp_path)
    with pytest.warns(gapcoref.GapcorefWarning, match="logo.png"):
        found = {document.name: document.sentences for document in read_prose(tmp_path)}
    assert found == {
        "a.txt.gz": (("Zoë", "left", "."),),
        "b.md": (("Heron",), ("It", "flies", ".")),
        "deep/c.html": (("Tom", "&", "Ann"),),
    }


@pytest.mark.parametrize("name", ["dev.conll", "dev.txt", "dev"])
def test_a_corpus_is_not_prose_whatever_its_name_and_with_a_readme(name, samples, tmp_path):
    (tmp_path / name).write_bytes((samples / "dev.conll").read_bytes())
    (tmp_path / "README.md").write_text("Our corpus.")
    assert not is_prose(tmp_path) and not is_prose(tmp_path / name)
    assert is_prose(tmp_path / "README.md") and not is_prose(tmp_path / "missing.txt")


def test_a_folder_without_words_is_refused(tmp_path):
    (tmp_path / "a.md").write_text("```\ncode\n```\n")
    with pytest.raises(InputError, match="no word of prose"):
        read_prose(tmp_path)


@settings(deadline=None, max_examples=40)
@given(st.lists(st.lists(st.integers(1, 9), min_size=1, max_size=6), min_size=1, max_size=6), st.booleans())
def test_passages_lose_no_word_and_cut_only_a_paragraph_that_is_too_long(tmp_path_factory, sizes, as_turns):
    paragraphs = [" ".join("Now" + " go" * size + "." for size in own) for own in sizes]
    labels = [("Ada: ", "Bill: ")[at % 2] * as_turns for at in range(len(sizes))]
    text = "\n\n".join(label + own for label, own in zip(labels, paragraphs, strict=True))
    (file := tmp_path_factory.mktemp("prose") / "a.txt").write_text(text)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(prose_files, "PASSAGE_WORDS", 25)
        passages = read_prose(file)
    whole = read_text(text)[0].document
    assert sum((own.sentences for own in passages), ()) == whole.sentences
    assert sum((own.speakers or () for own in passages), ()) == (whole.speakers or ())
    assert len({own.key for own in passages}) == len(passages)
    assert max(len(own.words) for own in passages) <= 25
    names = [own.text_of(span) for own in passages for span in own.speaker_names]
    assert names == list(map(whole.text_of, whole.speaker_names))
    if max(sum(size + 2 for size in own) for own in sizes) <= 23:
        assert sum(len(own.paragraph_starts) for own in passages) == len(whole.paragraph_starts)


def test_a_broken_link_among_prose_is_named(tmp_path):
    (tmp_path / "notes.md").symlink_to(tmp_path / "moved.md")
    with pytest.raises(InputError, match=r"notes\.md: no such file"):
        read_prose(tmp_path)


def test_a_split_of_prose_needs_the_corpora_that_it_is_checked_against():
    assert needed_by("prose:news") == ("news", "ontogum", "litbank", "gap")
    assert needed_by("prose")[:4] == ("news", "blog", "textbooks", "novels")


def test_the_news_is_read_without_its_licence(shared):
    documents = load_documents("prose:news")
    assert len({document.name for document in documents}) == 189
    assert not any(document.clusters for document in documents)


def test_wikipedia_gives_each_text_once_and_without_its_markup(tmp_path):
    paragraph = {"context": "Ada left. She ran."}
    contents = {
        "quoref-dev.json": json.dumps({"data": [{"paragraphs": [paragraph, paragraph]}]}),
        "dev_revised.json": json.dumps([{"sents": [["Ada", "'s", "dog", "ran", "."]]}]),
        "Ada.txt": "Ada_Byron\n\nAda ran.[1][23] She won.",
    }
    for name, text in contents.items():
        (tmp_path / name).write_text(text)
    passages = wikipedia_passages([tmp_path / name for name in contents], tmp_path)
    assert [(passage.name, " ".join(passage.words)) for passage in passages] == [
        ("quoref-dev.json#1", "Ada left . She ran ."),
        ("dev_revised.json#1", "Ada 's dog ran ."),
        ("Ada.txt#1", "Ada ran . She won ."),
    ]


def test_wikipedia_shares_no_text_with_gap(shared):
    def runs(words):
        return {tuple(words[at : at + 20]) for at in range(len(words) - 19)}

    rows = [row for split in ("validation", "test") for row in load_examples(f"gap:{split}")]
    held_out = set().union(*(runs(tokenise(row.text).document.words) for row in rows))
    passages = load_documents("prose:wikipedia")
    assert len(passages) > 2000
    assert all(held_out.isdisjoint(runs(passage.words)) for passage in passages)
