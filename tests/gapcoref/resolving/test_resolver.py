"""The shipped model, on sentences that leave no doubt."""

import textwrap
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice

import pytest

from gapcoref import InputError
from gapcoref.data_prep.corpora.download import features_folder

STORY = "Mary Smith met John at the station. She gave him her ticket, and he thanked her."


def texts_of(result):
    return [[" ".join(mention.text.split()) for mention in cluster] for cluster in result.clusters]


def test_clusters_and_rewriting(resolver):
    before = set(features_folder().rglob("*"))
    result = resolver.resolve(STORY)
    assert texts_of(result) == [["Mary Smith", "She", "her", "her"], ["John", "him", "he"]]
    assert result.rewrite(every=True, threshold=0.5).endswith(
        "Mary Smith gave John Mary Smith's ticket, and John thanked Mary Smith."
    )
    assert set(features_folder().rglob("*")) == before


def test_layout_changes_nothing_but_offsets(resolver):
    layouts = [STORY.replace(" ", "  "), "\ufeff\t" + textwrap.fill(STORY, 12).replace("\n", "\r\n") + "\n\n"]
    for text in layouts:
        result = resolver.resolve(text)
        assert texts_of(result) == texts_of(resolver.resolve(STORY))
        assert all(text[m.start : m.end] == m.text for cluster in result.clusters for m in cluster)


def test_offsets_count_code_points(resolver):
    text = "👩‍👩‍👧 “Hi,” said Mr. Jose\u0301 Li. He’d lost his hat."
    assert resolver.resolve(text).cluster_at(text.index("his")).main.text == "Mr. Jose\u0301 Li"


@pytest.mark.parametrize(
    "text", ["", " \r\n", "\u200b", "She", "x" * 500_000, "\ud800", [], [[]], [[" "]]], ids=len
)
def test_texts_with_no_clusters(resolver, text):
    result = resolver.resolve(text)
    assert result.clusters == ()
    assert result.rewrite() == result.text


def test_given_words_keep_their_numbers(resolver):
    [cluster] = resolver.resolve([["Mary", "won", ".", "\n"], ["She", "smiled", "."]]).clusters
    assert [(mention.word_start, mention.word_end) for mention in cluster] == [(0, 1), (4, 5)]


def test_speakers_tell_one_i_from_another(resolver):
    turns = [{"speaker": "Ann", "text": "I lost my keys."}, {"speaker": "Bob", "text": "I sold my car."}]
    assert texts_of(resolver.resolve(turns)) == [["I", "my"], ["I", "my"]]


def test_many_streams_in_order(resolver):
    endless = ({"id": number, "text": "" if number % 50 else STORY} for number in count())
    results = list(islice(resolver.resolve_many(endless), 51))
    assert [result.fields["id"] for result in results] == list(range(51))
    assert [bool(result.clusters) for result in results] == [True, *[False] * 49, True]


def test_many_gives_what_comes_before_a_bad_text(resolver):
    results = resolver.resolve_many([STORY, None])
    assert next(results).text == STORY
    with pytest.raises(InputError, match=r"texts\[1\]"):
        next(results)
    with pytest.raises(InputError, match="call resolve"):
        resolver.resolve_many(STORY)


def test_threads_share_a_resolver(resolver):
    texts = [STORY, "Tom lost his hat.", "The dog wagged its tail."] * 2
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(resolver.resolve, texts)) == list(map(resolver.resolve, texts))


def test_choose(resolver):
    choice = resolver.choose(STORY, "She", ["John", (0, 10), "the station"])
    assert choice.best.text == "Mary Smith"
    assert sum(choice.probabilities) + choice.none == pytest.approx(1)
    assert resolver.choose(STORY, "She", ["the station"]).best is None
    assert resolver.choose(STORY, "She", []).none == 1


def test_choose_refuses_a_lone_name_of_the_other_gender(resolver):
    assert resolver.choose(STORY, "She", ["John"]).best is None


@pytest.mark.parametrize("pronoun", ["their", "xyr", "zir"])
def test_choose_takes_any_pronoun(resolver, pronoun):
    text = f"Alex went to Paris and lost {pronoun} passport."
    assert resolver.choose(text, pronoun, ["Paris", "Alex"]).best.text == "Alex"


def test_a_plural_they_is_not_given_to_one_person(resolver):
    text = "The dogs barked at Alex. They were hungry."
    assert resolver.choose(text, "They", ["Alex"]).best is None
    assert resolver.choose(text, "They", ["Alex", "The dogs"]).best.text == "The dogs"


@pytest.mark.parametrize(
    ("pronoun", "candidates", "cause"),
    [
        ("her", ["John"], r"occurs 2 times; give its offsets, such as \(49, 52\)"),
        ("She", ["Joh"], "not among the words"),
        ("She", "John", "must be a list"),
        ("She", ["She"], "the pronoun itself"),
        ("She", ["John", (15, 19)], "the same span"),
        ((70, 700), ["John"], "not a span of the text"),
        ((4, 5), ["John"], "no word at 4 to 5"),
        (3.5, ["John"], "expected words"),
    ],
)
def test_choose_refuses(resolver, pronoun, candidates, cause):
    with pytest.raises(InputError, match=cause):
        resolver.choose(STORY, pronoun, candidates)


def test_spacy(resolver, monkeypatch):
    spacy = pytest.importorskip("spacy")
    monkeypatch.setattr("gapcoref.load", lambda **_: resolver)
    nlp = spacy.blank("en")
    nlp.add_pipe("gapcoref")
    story, empty = nlp.pipe([STORY, ""])
    assert {key: [span.text for span in group] for key, group in story.spans.items()} == {
        "coref_clusters_1": ["Mary Smith", "She", "her", "her"],
        "coref_clusters_2": ["John", "him", "he"],
    }
    assert not empty.spans
    story.spans["coref_clusters_3"], story.spans["mine"] = [], []
    restored = spacy.tokens.Doc(nlp.vocab).from_bytes(nlp(story).to_bytes())
    assert sorted(restored.spans) == ["coref_clusters_1", "coref_clusters_2", "mine"]
    assert restored.spans["coref_clusters_1"].attrs["main"] == 0
    facts = restored.spans["coref_clusters_1"].attrs
    assert (facts["type"], list(facts["pronouns"]), facts["heads"][0]) == ("person", ["her", "she"], 0)
    said = spacy.tokens.Doc(nlp.vocab).from_bytes(nlp('"Go," said Ann, and she left.').to_bytes())
    [quote] = said._.coref_quotes
    assert said[quote["start"] : quote["end"]].text == '"Go,"'
    assert said[slice(*quote["speaker"])].text == said.spans[quote["cluster"]][0].text == "Ann"
