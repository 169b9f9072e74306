from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gapcoref.data_prep.core.documents import Document
from gapcoref.data_prep.core.tags import Tags
from gapcoref.data_prep.corpora.tagged_corpora import load_tagged, short_texts, with_her
from gapcoref.data_prep.english.heads import with_heads
from gapcoref.data_prep.utilities.errors import InputError

FILE = Path(__file__).parents[1] / "fixtures" / "tagged.conllu"
[STORY] = load_tagged(str(FILE))


def mentions(text):
    document, tags = text
    return {
        (document.text_of(span).lower(), document.words[tags.heads[span]].lower(), kind)
        for span, kind in tags.types.items()
    }


def test_conllu_gives_classes_heads_and_types():
    tags = STORY.tags
    assert (tags.upos[4], tags.xpos[4], tags.number[3:6]) == ("PRON", "PRP$", ("", "singular", "plural"))
    assert mentions(STORY) == {
        ("the old dog", "dog", "animal"),
        ("his", "his", "animal"),
        ("his friends", "friends", "person"),
        ("ann li", "ann", "person"),
        ("him", "him", "animal"),
        ("acme", "acme", "organisation"),
    }


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\t", "  "),
    ],
)
def test_a_file_that_an_editor_saved_reads_the_same(tmp_path, change):
    (path := tmp_path / "story.conllu").write_bytes(change(FILE.read_text()).encode())
    assert load_tagged(str(path)) == [STORY]


def test_other_formats_are_refused(samples):
    with pytest.raises(InputError, match="learns from CoNLL-U"):
        load_tagged(str(samples / "dev.conll"))


def test_the_datasets_have_their_types(shared):
    for name, people in (("ontogum:dev", 2548), ("litbank:dev", 2526)):
        assert (
            Counter(kind for _, tags in load_tagged(name) for kind in tags.types.values())["person"] == people
        )


@given(st.integers(0, 2**32), st.floats(0, 1))
def test_short_texts_keep_every_label(seed, lower_case):
    texts = short_texts([STORY], 1, lower_case, np.random.default_rng(seed))
    assert set().union(*map(mentions, texts)) == mentions(STORY)
    assert sum((tags.xpos for _, tags in texts), ()) == STORY.tags.xpos
    parents = [document.words[at].lower() for document, _ in texts for at in document.parents if at >= 0]
    assert parents == [STORY.document.words[at].lower() for at in STORY.document.parents if at >= 0]


def test_her_takes_the_tag_of_the_word_that_it_replaces():
    found = [(" ".join(d.words), tags.xpos[d.words.index("her")]) for d, tags in with_her([STORY])]
    assert found == [("The old dog saw her friends .", "PRP$"), ("Ann Li took her to Acme .", "PRP")]


def test_a_taggers_head_replaces_the_guess_but_not_the_tree():
    with_tree, tags = STORY.document.with_clusters((((0, 2),),)), Tags((), (), (), {(0, 2): 1})
    without = Document("", with_tree.sentences, with_tree.clusters)
    assert (with_heads(with_tree, tags.heads).heads, with_heads(without, tags.heads).heads) == (
        {(0, 2): 2},
        {(0, 2): 1},
    )
