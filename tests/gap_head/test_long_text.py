from dataclasses import replace

import pytest

from e2e_coref.long_text.stretches import load_of
from gap_head.questions import ask
from gapcoref.data_prep.documents import Document
from gapcoref.data_prep.english import Name, NameFinder
from gapcoref.data_prep.gap import TextSpan
from gapcoref.data_prep.tokenising import tokenise
from gapcoref.store.models import load_model

FILLER = "Rain fell on the hills. A cart rolled slowly by. Bells rang at noon. Snow came late. "


@pytest.fixture(scope="module")
def model():
    return load_model()


@pytest.mark.parametrize(
    ("mention", "name"),
    [
        ("Mr. Li 's", Name("mr", ("li",))),
        ("poor Emma", Name("", ("emma",))),
        ("Emma , who left", Name("", ("emma",))),
        ("the Bank of England", Name("", ("bank", "of", "england"))),
        ("Mr. and Mrs. Li", Name("mr mrs", ("and", "li"))),
        ("Emma 's father", None),
        ("the father of Emma", None),
        ("a German", None),
        ("Sir", None),
        ("I", None),
    ],
)
def test_names(mention, name):
    words = mention.split()
    assert NameFinder(Document("", (("saw", *words),))).name((1, len(words))) == name


def test_entities_last_across_blocks(model, monkeypatch):
    opening = "Mr. Weston fed his horse. Mrs. Weston lost her hat. "
    document = tokenise(
        opening + FILLER * 8 + "Mrs. Weston smiled. She had won. Mr. Weston sold his farm."
    ).document
    sizes, score = [], model.ranker.score
    monkeypatch.setattr(
        model.ranker, "score", lambda items: sizes.append(len(items[0].features.static)) or score(items)
    )

    [analysis] = replace(model, block_words=80).analyse([document], "ontonotes")

    clusters = [[document.text_of(span) for span in cluster] for cluster in analysis.decoded.clusters]
    assert clusters[:2] == [
        ["Mr. Weston", "his", "Mr. Weston", "his"],
        ["Mrs. Weston", "her", "Mrs. Weston", "She"],
    ]
    assert analysis.scores is None
    assert len(sizes) > 3
    assert max(sizes) <= 80
    assert all(0 < analysis.decoded.confidence[span] <= 1 for c in analysis.decoded.clusters for span in c)


def test_speakers_and_the_narrator_last_across_blocks(model):
    text = f'I met Mr. Weston. "I am late," he said. {FILLER * 5}"I am early," said Mr. Weston. I laughed.'
    document = tokenise(text).document
    [analysis] = replace(model, block_words=80).analyse([document], "ontonotes")
    clusters = [[document.text_of(span) for span in cluster] for cluster in analysis.decoded.clusters]
    assert clusters[:2] == [["I", "I"], ["Mr. Weston", "I", "he", "I", "Mr. Weston"]]
    assert all(own.speaker in analysis.decoded.clusters[1] for own in analysis.decoded.quotations)


def test_words_of_very_many_pieces_fill_a_block_sooner():
    assert load_of(["an", "extraordinary", "word"]) == 3
    assert load_of(["語" * 10_000]) == 7


def test_choose_reads_only_what_it_needs(model, monkeypatch):
    text = "Tom slept. " + FILLER * 500 + "Mary met John, and she smiled. " + FILLER * 500
    tom, mary, pronoun = (TextSpan(at := text.index(word), at + len(word)) for word in ("Tom", "Mary", "she"))
    sizes, encoder = [], model.ranker.reader.encoder
    encode = encoder.encode
    monkeypatch.setattr(
        encoder, "encode", lambda texts: sizes.append(len(texts[0].pieces.first)) or encode(texts)
    )

    distribution = model.choose(ask(model.ranker, tokenise(text), pronoun, [tom, mary]))

    assert distribution.argmax() == 1
    assert distribution.sum() == pytest.approx(1)
    assert 0 < sum(sizes) < 500
