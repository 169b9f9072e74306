import pickle
import re

import pytest

import gapcoref
from gapcoref.data_prep.utilities.errors import InputError

OPEN = "The pilot thanked the florist because {he/she} had been so helpful."
LEAD = "Mary Jones came to Leeds on Monday. It had rained all week, and the roads were slow. " * 3


def twins(template):
    return [re.sub(r"\{(\w+)/(\w+)\}", side, template) for side in (r"\1", r"\2")]


def by_word(result):
    return [[(m.word_start, m.word_end) for m in cluster] for cluster in result.clusters]


def linked(result, pronoun):
    at = [*re.finditer(rf"\b{pronoun}\b", result.text)][-1].start()
    return [mention.text for mention in result.cluster_at(at) or ()]


@pytest.mark.parametrize(
    "template",
    [
        OPEN,
        "The nanny met the welder and asked {him/her} about {his/her} work.",
        "The surgeon lost {his/her} pen, so the typist lent {him/her} {her/his} own.",
    ],
)
def test_a_text_that_gives_no_gender_has_the_result_of_its_twin(resolver, template):
    he, she = resolver.resolve_many(twins(template))
    assert he.clusters
    assert by_word(he) == by_word(she)


def test_a_pronoun_before_its_noun_is_linked_in_both_genders(resolver):
    he, she = resolver.resolve_many(twins("Because {he/she} was tired, the plumber went home."))
    assert (linked(he, "he"), linked(she, "she")) == (["he", "the plumber"], ["she", "the plumber"])


def test_choose_gives_both_genders_the_same_probabilities(resolver):
    he, she = (
        resolver.choose(LEAD + text, pronoun, ["pilot", "the florist"])
        for text, pronoun in zip(twins(OPEN), ("he", "she"), strict=True)
    )
    assert he.probabilities == pytest.approx(she.probabilities, abs=0.01)
    assert he.best.text == "the florist"


def test_given_mentions_are_read_twice_too(resolver):
    def record(text):
        found = re.finditer(r"[Tt]he (pilot|florist)|\bs?he\b", text)
        return {"text": text, "mentions": [list(each.span()) for each in found]}

    he, she = resolver.resolve_many(map(record, twins(OPEN)), mentions="given")
    assert by_word(he) == by_word(she)
    assert len(linked(he, "he")) == 2


def test_a_long_text_is_read_again_only_around_the_pronoun(resolver, monkeypatch):
    model, sizes = resolver._model, []
    encoder, start = model.ranker.reader.encoder, model.ranker.reader.encoder.start
    monkeypatch.setattr(model, "block_words", 60)
    monkeypatch.setattr(
        encoder, "start", lambda texts: sizes.extend(len(t.subwords.first) for t in texts) or start(texts)
    )
    he, she = (resolver.resolve(f"{LEAD}{text} The shop shut. Night fell.") for text in twins(OPEN))
    assert linked(he, "he")[0] == linked(she, "she")[0] == "the florist"
    assert sizes.count(12) == 4
    assert max(sizes) < 80


@pytest.mark.parametrize(
    ("template", "man", "woman"),
    [
        ("The monk chatted with the actress until {he/she} was called away.", "The monk", "the actress"),
        ("The nurse, the cook and Tom met Ann after {he/she} had finished work.", "Tom", "Ann"),
    ],
)
def test_a_gender_that_the_text_gives_still_counts(resolver, template, man, woman):
    he, she = resolver.resolve_many(twins(template))
    assert (linked(he, "he")[0], linked(she, "she")[0]) == (man, woman)


@pytest.mark.parametrize(
    "people",
    [
        ("a mechanic", "a nurse"),
        ("Dr. Li", "Nurse Roy"),
        ("the pilot Okafor", "the florist Novak"),
        ("Patel", "Chen"),
    ],
)
def test_choose_and_resolve_give_one_answer_for_both_genders(resolver, people):
    answers = []
    for pronoun in ("he", "she"):
        text = f"Yesterday {people[0]} argued with {people[1]} because {pronoun} was upset."
        answers.append(resolver.choose(text, pronoun, people))
        assert linked(resolver.resolve(text), pronoun) == [answers[-1].best.text, pronoun]
    assert answers[0].probabilities == pytest.approx(answers[1].probabilities, abs=0.02)


@pytest.mark.parametrize(("pronoun", "expected"), [("he", "the male cashier"), ("she", "The female roofer")])
def test_a_stated_gender_decides(resolver, pronoun, expected):
    text = f"The female roofer waited with the male cashier until {pronoun} was called."
    assert resolver.choose(text, pronoun, ["The female roofer", "the male cashier"]).best.text == expected
    assert resolver.resolve(text).cluster_at(text.index(f" {pronoun} ") + 1).main.text == expected


@pytest.mark.parametrize("pronoun", ["they", "xe", "ze", "ey", "fae"])
def test_resolve_links_any_pronoun_to_one_person(resolver, pronoun):
    assert linked(resolver.resolve(f"Sam said that {pronoun} would be late."), pronoun) == ["Sam", pronoun]


def test_a_neopronoun_is_not_someone_who_was_called_she(resolver):
    assert linked(resolver.resolve("Mary said she had met Alex. Xe was tired."), "Xe") == ["Alex", "Xe"]


@pytest.mark.parametrize(
    ("text", "pronoun"),
    [
        ("Nils met Rhea at noon. They had lunch by the river.", "They"),
        ("Nils had separated from Rhea before their son was born.", "their"),
    ],
)
def test_they_for_two_people_is_not_given_to_one(resolver, text, pronoun):
    assert not linked(resolver.resolve(text), pronoun)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Maria thanked Robin for their help.", ["Robin", "their"]),
        ("Tom rang Quinn twice, but they had their phone off.", ["Quinn", "they", "their"]),
    ],
)
def test_singular_they_beside_another_person(resolver, text, expected):
    assert linked(resolver.resolve(text), "their") == expected


def test_a_place_is_no_second_person(resolver):
    assert linked(resolver.resolve("Alex went to Paris and lost their passport."), "their") == [
        "Alex",
        "their",
    ]


@pytest.mark.parametrize(
    "text", ["Emma says they are closing the bridge.", "My sister visited Tom. They went skiing."]
)
def test_they_is_not_rewritten_as_someone_who_has_a_gender(resolver, text):
    assert resolver.resolve(text).rewrite(every=True, threshold=0.5) == text


def test_it_can_be_switched_off(resolver, tiny_model, monkeypatch):
    def difference(resolver):
        he, she = (
            resolver.choose(text, pronoun, ["pilot", "florist"]).probabilities[0]
            for text, pronoun in zip(twins(OPEN), ("he", "she"), strict=True)
        )
        return abs(he - she)

    def is_on(**options):
        return gapcoref.load(tiny_model, **options)._model.swaps_genders

    off = pickle.loads(pickle.dumps(gapcoref.load(second_reading=False)))
    assert difference(off) > 10 * difference(resolver)
    monkeypatch.setenv("GAPCOREF_SECOND_READING", "off")
    assert (is_on(), is_on(second_reading=True)) == (False, True)
    monkeypatch.setenv("GAPCOREF_SECOND_READING", "no")
    with pytest.raises(InputError, match="must be on or off"):
        gapcoref.load(tiny_model)
