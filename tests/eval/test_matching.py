import json
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gapcoref
from gapcoref import GapcorefWarning, InputError
from gapcoref.data_prep.core.gap import TextSpan
from gapcoref.data_prep.formats.raw_text import TextClusters
from gapcoref.eval.metrics.alignment import Alignment

COREFUD = Path(__file__).parents[1] / "fixtures" / "corefud"
EXPECTED = json.loads((COREFUD / "expected.json").read_text())
pytestmark = pytest.mark.filterwarnings("error", "ignore:the .* singleton")


def over_text(text, *clusters, id=None):
    """Each mention is the first place that has its string."""
    spans = tuple(tuple(TextSpan(text.index(m), text.index(m) + len(m)) for m in c) for c in clusters)
    return TextClusters(id, text, spans, "line")


@pytest.mark.parametrize("case", EXPECTED)
def test_scores_are_the_corefud_scorers(case):
    key, response = (COREFUD / f"{case}-{side}.conllu" for side in ("key", "response"))
    for match, settings_ in EXPECTED[case].items():
        for singletons, metrics in settings_.items():
            scores = gapcoref.score(
                key, response, match=match, drop_singletons=singletons == "dropped"
            ).to_json()
            for metric, figures in metrics.items():
                assert list(scores[metric].values()) == pytest.approx(figures, abs=0.006), (match, metric)


@pytest.mark.parametrize("match", ["head", "partial"])
def test_a_document_that_is_cut_up_for_its_size_matches_as_many(match, monkeypatch):
    sides = [COREFUD / f"06-{side}.conllu" for side in ("key", "response")]
    whole = gapcoref.score(*sides, match=match)
    monkeypatch.setattr("gapcoref.eval.metrics.matching._MENTIONS_AT_ONCE", 1)
    assert gapcoref.score(*sides, match=match).mentions == whole.mentions


def test_the_same_span_with_another_head_matches_only_partially(document):
    key = document("the old dog bit it", [(0, 2), 4], heads={(0, 2): 2})
    response = replace(key, heads={(0, 2): 0})
    found = [gapcoref.score([key], [response], match=m).mentions.f1 for m in ("exact", "head", "partial")]
    assert found == [100, 50, 100]


def test_a_side_with_no_heads_takes_the_others(document):
    bare = document("the old dog bit it", [(0, 2), 4])
    stated = replace(bare, heads={(0, 2): 0})
    assert gapcoref.score([stated], [bare], match="head").conll_f1 == 100
    with pytest.warns(GapcorefWarning, match="has to guess its heads"):
        assert gapcoref.score([bare], [stated], match="head").conll_f1 == 100
    parsed = replace(bare, parents=(1, 3, 1, -1, 3))
    assert [
        gapcoref.score([parsed], [[(a, b), (4, 4)]], match="head").muc.f1 for a, b in [(0, 1), (2, 2)]
    ] == [100, 0]


def test_an_unknown_match_is_refused(document):
    with pytest.raises(InputError, match="match must be one of exact, head, partial"):
        gapcoref.score([document("a b", [0, 1])], [[(0, 0)]], match="Head")


@pytest.mark.parametrize(
    "text",
    ['Zoë\'s "well-known" dog (Rex) ran', "  ZOE\u0308 ’s\n``well - known'' dog -LRB- Rex -RRB- ran\n"],
)
def test_characters_are_aligned_whatever_the_spelling(document, text):
    key = document('Zoë \'s " well-known " dog ( Rex ) ran', [5, 7])
    assert gapcoref.score([key], [over_text(text, [" dog", "Rex"])]).conll_f1 == 100


def test_other_tokens_are_aligned(document):
    key = document("the well-known man can not say he won", [(0, 2), 6])
    response = document("the well - known man cannot say he won", [(0, 4), 7])
    assert gapcoref.score([key], [response]).conll_f1 == 100


@pytest.mark.parametrize("match", ["exact", "head", "partial"])
def test_a_mention_that_cannot_be_aligned_is_wrong(document, match):
    key = document("Nora said she won", [0, 2], parents=(1, -1, 3, 1))
    response = over_text("Nora said she won", ["Nor", "ora", "she"])
    with pytest.warns(
        GapcorefWarning, match="2 mentions .* counted as wrong: 'Nor' in story, 'ora' in story"
    ):
        scores = gapcoref.score([key], [response], match=match)
    assert (scores.mentions.recall, scores.mentions.precision) == pytest.approx((50, 100 / 3))


def test_a_slightly_different_text_is_a_warning_and_another_is_refused(document):
    key = document("Nora & Felix said that in the end they had won the long race", [(0, 2), 8])
    text = "Nora &amp; Felix said that in the end they had won the long race"
    with pytest.warns(GapcorefWarning, match="differs from word 3 on"):
        assert gapcoref.score([key], [over_text(text, ["Nora &amp; Felix", "they"])]).conll_f1 == 100
    with pytest.raises(InputError, match="to another text"):
        gapcoref.score([key], [over_text(text[:30], ["Nora"], id="story")])
    with pytest.raises(InputError, match="no document in common"):
        gapcoref.score([key], [over_text(text[:30], ["Nora"])])


def test_documents_without_names_pair_by_their_text(document):
    key = [document(f"{name} said she won", [0, 2], name=name) for name in ("Ann", "Eve", "Ida")]
    response = [over_text(f"{name} said she won", [name, "she"]) for name in ("Ida", "Ann")]
    with pytest.warns(GapcorefWarning, match="^1 document missing from the response, scored as empty: Eve$"):
        scores = gapcoref.score(key, response, per_document=True)
    assert [own.conll_f1 for own in scores.documents.values()] == [100, 0, 100]


def test_a_word_that_bert_could_not_spell_is_no_other_word(document):
    assert (
        gapcoref.score([document("李 said he won", [0, 2])], [document("[UNK] said he won", [0, 2])]).muc.f1
        == 100
    )


def test_a_response_with_no_mentions_is_warned_of(document, row):
    with pytest.warns(GapcorefWarning, match="the response has no mentions"):
        gapcoref.score([document("a b", [0, 1])], [document("a b")])
    with pytest.warns(GapcorefWarning, match="the response has no mentions"):
        gapcoref.score([row("1", "A")], [over_text(row("1", "A").text)])


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.lists(
        st.tuples(st.text("abé'(", min_size=1, max_size=4), st.sampled_from(["", " ", "\n "])), min_size=1
    )
)
def test_every_word_is_found_however_the_text_is_spaced(pairs):
    alignment, at = Alignment([word for word, _ in pairs], "".join(map("".join, pairs))), 0
    for index, (word, gap) in enumerate(pairs):
        assert alignment.exactly((at, at + len(word + gap) - 1)) == (index, index)
        at += len(word + gap)


def test_a_long_text_comes_back_into_step_after_each_difference():
    words = [f"w{number}" for number in range(20_000)]
    text = " ".join(
        word + " [an aside]" * (n % 1000 == 0) * (30 if n == 5000 else 1) for n, word in enumerate(words)
    )
    alignment = Alignment(words, text)
    assert alignment.agrees
    assert alignment.exactly((len(text) - 6, len(text) - 1)) == (19_999, 19_999)
