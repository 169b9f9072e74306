"""The shipped tagger, and the attributes that mentions get from it."""

import re
from dataclasses import replace

import pytest

from e2e_coref.mentions.mention import Name
from gapcoref.data_prep.core.gap import TextSpan
from gapcoref.data_prep.text.tokenising import tokenise
from gapcoref.draft import Request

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
    [analysis] = replace(resolver._model, block_words=block_words).analyse(
        [Request(marked, mentions_given=True)], "ontonotes"
    )
    tags, mentions = analysis.tags, analysis.mentions
    assert [(document.words[mentions[span].head], mentions[span].type) for span in (dog, ann, leeds)] == [
        ("dog", "animal"),
        ("Ann", "person"),
        ("Leeds", "place"),
    ]
    assert mentions.keys() == {dog, ann, leeds, everything}
    hers = [tag for word, tag in zip(document.words, tags.xpos, strict=True) if word == "her"]
    assert hers == ["PRP", "PRP$"] * 3


@pytest.mark.parametrize("text", ["", "Hello", TEXT])
def test_every_word_and_every_detected_mention_is_tagged(resolver, text):
    document = tokenise(text).document
    for model in (resolver._model, replace(resolver._model, block_words=40)):
        [analysis] = model.analyse([Request(document)], "litbank")
        tags = analysis.tags
        assert len(tags.upos) == len(tags.xpos) == len(tags.number) == len(document.words)
        assert all(first <= own.head <= last and own.type for (first, last), own in analysis.mentions.items())


def attributes(resolver, markup):
    """Of the [mention] in a sentence."""
    start, end, text = markup.index("["), markup.index("]") - 1, tokenise(re.sub(r"[][]", "", markup))
    span = text.word_span(TextSpan(start, end))
    request = Request(text.document.with_clusters(((span,),)), mentions_given=True)
    [analysis] = resolver._model.analyse([request], "ontonotes")
    return analysis.mentions[span]


@pytest.mark.parametrize(
    ("mention", "name"),
    [
        ("Mr. Li's", Name("mr", ("li",))),
        ("King George", Name("king", ("george",))),
        ("Carole King", Name("", ("carole", "king"))),
        ("Mrs. King", Name("mrs", ("king",))),
        ("poor Emma", Name("", ("emma",))),
        ("Emma, who left", Name("", ("emma",))),
        ("the Bank of England", Name("", ("bank", "of", "england"))),
        ("Emma's father", None),
        ("the father of Emma", None),
        ("a German", None),
    ],
)
def test_a_mentions_name(resolver, mention, name):
    assert attributes(resolver, f"We saw [{mention}].").name == name


@pytest.mark.parametrize(
    ("markup", "gender"),
    [
        ("I met [Ann's nurse].", ""),
        ("[The CEO] left.", ""),
        ("[Someone] left.", ""),
        ("[The nurse], the doctor and Tom left.", ""),
        ("[The nurse], a man and a dog left.", ""),
        ("[The nurse] is Tom's friend.", ""),
        ("[The nurse] called Ann.", ""),
        ("[The nurse] is not a man.", ""),
        ("[The nurse] is a man's friend.", ""),
        ("[Dr. Li] left.", ""),
        ("[Dr. King] left.", ""),
        ("We thanked [Nurse Roy].", ""),
        ("[The pilot Okafor] left.", ""),
        ("The male [nurse] left.", "masculine"),
        ("[The nurse] is a man and a poet.", "masculine"),
        ("[Mr. Queen] left.", "masculine"),
        ("[The nurse], a tall woman, left.", "feminine"),
        ("[The nun] left.", "feminine"),
        ("[The ballerina] left.", "implied"),
        ("[Carole King] left.", "implied"),
        ("[A nurse called Ann] left.", "implied"),
        ("[My friend Miriam] left.", "implied"),
        ("i saw [anna] today", "implied"),
    ],
)
def test_the_gender_that_a_text_gives_a_mention(resolver, markup, gender):
    assert attributes(resolver, markup).gender == gender


@pytest.mark.parametrize(
    ("markup", "person", "number"),
    [
        ("[Ann and Bo] left.", 3, "plural"),
        ("[The maker of pots and pans] left.", 3, "singular"),
        ("That book is [mine].", 1, "singular"),
        ("They dug a coal [mine].", 3, "singular"),
        ("Come with [us].", 1, "plural"),
        ("She flew to the [US] in May.", 3, "singular"),
    ],
)
def test_a_mentions_person_and_number(resolver, markup, person, number):
    mention = attributes(resolver, markup)
    assert (mention.person, mention.number) == (person, number)
