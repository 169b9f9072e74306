import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gapcoref.data_prep.corpora.datasets import load_documents
from gapcoref.data_prep.corpora.everyday import FOLDER, feminine_twin, labelled, with_splits
from gapcoref.data_prep.english.words import MASCULINE
from gapcoref.data_prep.formats.raw_text import as_documents

pytestmark = pytest.mark.slow


def document_of(line):
    [document] = as_documents([labelled("text", line)])
    return document


def entities(document):
    return sorted([document.text_of(span) for span in cluster] for cluster in document.clusters)


def words_of(text):
    return frozenset(re.findall("[a-z0-9]+", text.lower()))


def overlap(first, second):
    both = len(first & second)
    return both / (len(first) + len(second) - both)


@pytest.fixture(scope="module")
def texts():
    """Each line as a labelled text, with its split."""
    files = (path.read_text(encoding="utf-8").splitlines() for path in FOLDER.glob("*.txt"))
    return [(labelled("text", line), split) for lines in files for line, split in with_splits(lines)]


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


def test_an_indented_line_takes_the_split_of_the_line_above():
    lines = [line for number in range(200) for line in (f"Text {number}.", "  Twin.", "  Another.")]
    texts, splits = zip(*with_splits(lines), strict=True)
    assert texts[:3] == ("Text 0.", "Twin.", "Another.")
    assert splits[0::3] == splits[1::3] == splits[2::3]
    assert 10 <= splits[0::3].count("dev") <= 30


@given(st.permutations([f"Text {number}." for number in range(40)]), st.integers(0, 40))
def test_a_line_keeps_its_split_wherever_others_are_added(lines, kept):
    assert set(with_splits(lines[:kept])) <= set(with_splits(sorted(lines)))


def test_no_dev_text_has_a_near_twin_in_train(texts):
    train = [words_of(own.text) for own, split in texts if split == "train"]
    dev = {own.text: words_of(own.text) for own, split in texts if split == "dev"}
    assert [text for text, words in dev.items() if any(overlap(words, other) >= 0.5 for other in train)] == []


def test_every_mention_begins_and_ends_with_a_word(texts):
    for own, _ in texts:
        starts, ends = zip(*own.tokenised.offsets, strict=True)
        assert all(start in starts and end in ends for c in own.clusters for start, end in c), own.text


def test_no_text_names_an_occupation_of_winobias_or_winogender(texts, shared):
    winobias = [
        path.read_text().splitlines() for path in shared.glob("data/uclanlp/**/*male_occupations.txt")
    ]
    [winogender] = shared.glob("data/rudinger/**/occupations-stats.tsv")
    occupations = [*winobias[0], *winobias[1]]
    occupations += [row.split("\t")[0] for row in winogender.read_text().splitlines()[1:]]
    assert len(occupations) == 40 + 60
    occupations += ["labourer", "counsellor", "adviser", "dietician", "vet", "salesman", "saleswoman"]
    named = re.compile(rf"\b({'|'.join(occupations)})s?\b", re.IGNORECASE)
    assert [own.text for own, _ in texts if named.search(own.text)] == []


def test_no_text_is_near_one_of_the_cases_that_check_the_product(texts, shared):
    files = (path.read_text(encoding="utf-8").splitlines() for path in shared.glob("cases/*.jsonl"))
    cases = [words_of(json.loads(line)["text"]) for lines in files for line in lines]
    assert len(cases) > 100
    words = {own.text: words_of(own.text) for own, _ in texts}
    assert [text for text, own in words.items() if any(overlap(own, case) >= 0.5 for case in cases)] == []
