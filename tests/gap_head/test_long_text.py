from dataclasses import replace

import pytest

from e2e_coref.long_text.entities import Entities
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


def entity_numbers(mentions):
    """The ranker links a mention that begins with + to the one before it."""
    sentences = tuple(("saw", *mention.lstrip("+").split()) for mention in mentions.split("|"))
    entities, spans, position = Entities(NameFinder(Document("", sentences))), [], 0
    for mention, sentence in zip(mentions.split("|"), sentences, strict=True):
        beliefs = {entities.of[spans[-1]]: 0.9} if mention.startswith("+") else {}
        spans.append((position + 1, position + len(sentence) - 1))
        entities.add(spans[-1], beliefs, new=0.1, is_mention=True)
        position += len(sentence)
    numbers = {span: n for n, cluster in enumerate(entities.decoded(spans).clusters) for span in cluster}
    return [numbers[span] for span in spans]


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


@pytest.mark.parametrize(
    ("mentions", "expected"),
    [
        ("Emma Woodhouse|Emma|Miss Woodhouse|she", [0, 0, 0, 0]),
        ("Mr. Weston|Mrs. Weston|Mr. Weston|Mrs. Weston", [0, 1, 0, 1]),
        ("Emma Woodhouse|she|Mr. Woodhouse", [0, 0, 1]),
        ("Miss Bates|Mrs. Bates", [0, 1]),
        ("Emma|Harriet|Emma and Harriet", [0, 1, 2]),
        ("Knightley|John Knightley|George Knightley", [0, 0, 1]),
        ("Mrs. Weston|he", [0, 1]),
        ("Bank of New York|BNY", [0, 0]),
    ],
)
def test_names_overrule_a_ranker_that_links_each_mention_to_the_last(mentions, expected):
    assert entity_numbers(mentions.replace("|", "|+")) == expected


@pytest.mark.parametrize(
    ("mentions", "expected"),
    [
        ("Ann Li|Ann|+she|Miss Li|Mrs. Li", [0, 0, 0, 0, 1]),
        ("Ann Li|Ann Wu|Ann|+she", [0, 1, 2, 2]),
        ("Mr. Jo Li|Mr. Li", [0, 1]),
        ("London Bridge|London|+it", [0, 1, 1]),
    ],
)
def test_a_part_of_one_persons_name_joins_it_in_the_end(mentions, expected):
    assert entity_numbers(mentions) == expected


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
