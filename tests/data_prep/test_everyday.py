import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gapcoref.data_prep.corpora import load_documents
from gapcoref.data_prep.english import MASCULINE
from gapcoref.data_prep.everyday import feminine_twin, labelled
from gapcoref.data_prep.raw_text import as_documents


def document_of(line):
    [document] = as_documents([labelled("text", line)])
    return document


def entities(document):
    return sorted([document.text_of(span) for span in cluster] for cluster in document.clusters)


@pytest.fixture(scope="module")
def splits():
    return {split: load_documents(f"everyday:{split}") for split in ("train", "dev")}


def test_mentions_nest_and_a_heading_is_a_sentence():
    document = document_of("[Heron]1 ¶ [[Its]1 cache]2 grew, so [it]2's gone.")
    assert document.sentences[0] == ("Heron",)
    assert entities(document) == [["Heron", "Its"], ["Its cache", "it"]]


@given(st.lists(st.tuples(st.from_regex("[a-z]{2,6}", fullmatch=True), st.integers(0, 3)), min_size=1))
def test_brackets_mark_exactly_their_words(words):
    document = document_of(" ".join(f"[{word}]{entity}" if entity else word for word, entity in words))
    assert document.words == tuple(word for word, _ in words)
    marked = ([word for word, own in words if own == entity] for entity in (1, 2, 3))
    assert entities(document) == sorted(filter(None, marked))


def test_a_twin_changes_the_pronouns_alone():
    twin = feminine_twin(document_of("[The cook]1 says [his]1 knife is [his]1. [He]1 has it with [him]1."))
    assert entities(twin) == [["The cook", "her", "hers", "She", "her"]]


def test_the_corpus_has_no_singleton_and_its_splits_share_no_text(splits):
    train, dev = ({document.words for document in documents} for documents in splits.values())
    assert len(train) > 3000 and len(dev) > 300 and not train & dev
    assert all(len(c) > 1 for documents in splits.values() for d in documents for c in d.clusters)


def test_each_text_about_roles_has_its_twin_in_its_own_split(splits):
    for documents in splits.values():
        roles = {d.name: d for d in documents if d.name.startswith("roles")}
        twins = {name.removesuffix("-she"): d for name, d in roles.items() if name.endswith("-she")}
        assert twins.keys() == {name for name in roles if not name.endswith("-she")} != set()
        assert not MASCULINE & {word.lower() for twin in twins.values() for word in twin.words}


def test_no_text_is_one_of_the_cases_that_check_the_product(splits, shared):
    lines = (shared / "cases/texts.jsonl").read_text(encoding="utf-8").splitlines()
    cases = {"".join(json.loads(line)["text"].lower().split()) for line in lines}
    assert not cases & {"".join(d.words).lower() for documents in splits.values() for d in documents}
