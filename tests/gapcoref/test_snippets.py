"""Snippets that are dense in pronouns, for a teacher to label."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from e2e_coref.settings import Corpus
from gapcoref.data_prep.text.tokenising import tokenise
from gapcoref.data_prep.utilities.errors import InputError
from gapcoref.training.data import load_corpora
from gapcoref.training.snippets import pronoun_snippets

FILLER = "The rain went on all day and the roads to the coast stayed shut until late. " * 3
TWO_PEOPLE = "That week Ada Byron wrote to Mary Shelley, and she came. "


def snippets(text):
    return pronoun_snippets([tokenise(text, name="text").document])


@pytest.mark.parametrize(
    ("opening", "count"),
    [
        (TWO_PEOPLE, 1),
        ("That week Ada Byron wrote to us, and she came. ", 0),
        ("That week Ada Byron was in London, and she came. ", 0),
        ("That week she wrote to Ada Byron and Mary Shelley. ", 0),
        ("That week Ada Byron wrote to Mary Shelley, and they came. ", 0),
    ],
)
def test_a_snippet_has_two_people_before_a_pronoun(opening, count):
    assert len(snippets(opening + FILLER)) == count


@settings(deadline=None, derandomize=True, max_examples=30)
@given(st.lists(st.sampled_from([FILLER, TWO_PEOPLE, "He left. ", "word " * 140 + ". "]), max_size=12))
def test_snippets_are_runs_of_whole_sentences_that_do_not_overlap(parts):
    sentences, end = tokenise("".join(parts)).document.sentences, 0
    for snippet in snippets("".join(parts)):
        first = int(snippet.name.partition("@")[2])
        assert first >= end
        end = first + len(snippet.sentences)
        assert snippet.sentences == sentences[first:end]
        assert 50 <= len(snippet.words) <= 130


def test_a_teachers_corpus_is_cut_to_its_snippets_and_refused_if_it_has_none(tmp_path):
    (tmp_path / "mine.txt").write_text(f"{TWO_PEOPLE}{FILLER * 4}")
    source = Corpus(str(tmp_path), "", "ontonotes", "", teacher="large", snippets=True)
    [corpus] = load_corpora([source])
    assert [len(document.sentences) for document in corpus.train] == [4]
    (tmp_path / "mine.txt").write_text(FILLER)
    with pytest.raises(InputError, match="no snippet"):
        load_corpora([source])
