"""The shipped tagger, as resolving uses it."""

from dataclasses import replace

import pytest

from gapcoref.data_prep.tokenising import tokenise

TEXT = "The old dog of the farm saw Ann Li. She fed it, and it followed her to her car in Leeds. " * 3


@pytest.mark.parametrize(
    ("text", "phrase", "kind"),
    [
        ("i saw anna and she waved", "anna", "name"),
        ("Engineers fixed the bridge.", "Engineers", "phrase"),
        ("We met the man behind Tesla.", "the man behind Tesla", "phrase"),
        ("The old mine was closed.", "mine", "phrase"),
        ("That book is mine.", "mine", "pronoun"),
    ],
)
def test_a_mentions_kind_needs_no_capitals_or_lists(resolver, text, phrase, kind):
    start = text.index(phrase)
    [cluster] = resolver.resolve(
        {"text": text, "mentions": [[start, start + len(phrase)]]}, mentions="given"
    ).clusters
    assert cluster.main.kind == kind


@pytest.mark.parametrize("block_words", [4000, 40])
def test_given_mentions_are_tagged_whole_or_in_blocks(resolver, block_words):
    document = tokenise(TEXT).document
    last = len(document.words) * 2 // 3
    dog, ann, leeds, everything = (last, last + 5), (last + 7, last + 8), (last + 22,) * 2, (0, last + 23)
    marked = document.with_clusters(((dog,), (ann,), (leeds,), (everything,)))
    [analysis] = replace(resolver._model, block_words=block_words).analyse_given([marked], "ontonotes")
    tags = analysis.decoded.tags
    assert [(document.words[tags.heads[span]], tags.types[span]) for span in (dog, ann, leeds)] == [
        ("dog", "animal"),
        ("Ann", "person"),
        ("Leeds", "place"),
    ]
    assert everything in tags.heads
    hers = [tag for word, tag in zip(document.words, tags.xpos, strict=True) if word == "her"]
    assert hers == ["PRP", "PRP$"] * 3


@pytest.mark.parametrize("text", ["", "Hello", TEXT])
def test_every_word_and_every_detected_mention_is_tagged(resolver, text):
    document = tokenise(text).document
    for model in (resolver._model, replace(resolver._model, block_words=40)):
        [analysis] = model.analyse([document], "litbank")
        tags, spans = analysis.decoded.tags, set().union(*analysis.decoded.clusters)
        assert len(tags.upos) == len(tags.xpos) == len(tags.number) == len(document.words)
        assert tags.heads.keys() == tags.types.keys() == spans
