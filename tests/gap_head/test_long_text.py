from dataclasses import replace

import pytest

from e2e_coref.long_text.segments import token_cost
from gap_head.questions import ask
from gapcoref.data_prep.core.gap import TextSpan
from gapcoref.data_prep.text.tokenising import tokenise
from gapcoref.draft import Request
from gapcoref.store.models import load_model

FILLER = "Rain fell on the hills. A cart rolled slowly by. Bells rang at noon. Snow came late. "


@pytest.fixture(scope="module")
def model():
    return load_model()


def test_entities_last_across_blocks(model, monkeypatch):
    opening = "Mr. Weston fed his horse. Mrs. Weston lost her hat. "
    document = tokenise(
        opening + FILLER * 8 + "Mrs. Weston smiled. She had won. Mr. Weston sold his farm."
    ).document
    sizes, score = [], model.ranker.score
    monkeypatch.setattr(
        model.ranker, "score", lambda items: sizes.append(len(items[0].features.static)) or score(items)
    )

    [analysis] = replace(model, block_words=80).analyse([Request(document)], "ontonotes")

    clusters = [[document.text_of(span) for span in cluster] for cluster in analysis.clustering.clusters()]
    assert clusters[:2] == [
        ["Mr. Weston", "his", "Mr. Weston", "his"],
        ["Mrs. Weston", "her", "Mrs. Weston", "She"],
    ]
    assert analysis.scored is None
    assert len(sizes) > 3
    assert max(sizes) <= 80
    assert all(0 < decision.confidence <= 1 for decision in analysis.clustering.decisions.values())


def test_speakers_and_the_narrator_last_across_blocks(model):
    text = f'I met Mr. Weston. "I am late," he said. {FILLER * 5}"I am early," said Mr. Weston. I laughed.'
    document = tokenise(text).document
    [analysis] = replace(model, block_words=80).analyse([Request(document)], "ontonotes")
    clusters = [[document.text_of(span) for span in cluster] for cluster in analysis.clustering.clusters()]
    assert clusters[:2] == [["I", "I"], ["Mr. Weston", "I", "he", "I", "Mr. Weston"]]
    weston = analysis.clustering.entities()[1]
    assert [analysis.clustering.spelled_out(own)[0] in weston for own in analysis.speakers] == [True, True]


def test_words_of_very_many_subwords_fill_a_block_sooner():
    assert token_cost(["an", "extraordinary", "word"]) == 3
    assert token_cost(["語" * 10_000]) == 7


def test_choose_reads_only_what_it_needs(model, monkeypatch):
    text = "Tom slept. " + FILLER * 500 + "Mary met John, and she smiled. " + FILLER * 500
    tom, mary, pronoun = (TextSpan(at := text.index(word), at + len(word)) for word in ("Tom", "Mary", "she"))
    sizes, encoder = [], model.ranker.reader.encoder
    start = encoder.start
    monkeypatch.setattr(
        encoder, "start", lambda texts: sizes.append(len(texts[0].subwords.first)) or start(texts)
    )

    distribution = model.choose(ask(model.ranker, tokenise(text), pronoun, [tom, mary]), "ontonotes")

    assert distribution.argmax() == 1
    assert distribution.sum() == pytest.approx(1)
    assert 0 < sum(sizes) < 500
