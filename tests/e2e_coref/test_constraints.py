"""Each constraint of decoding, on and off, with fixed attributes and scores: no model is read."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from e2e_coref.clustering.constraints import CONSTRAINTS, name_constraints
from e2e_coref.clustering.decoder import cluster
from e2e_coref.clustering.entities import HARD
from e2e_coref.mentions.mention import TaggedMention
from e2e_coref.mentions.names import name_of
from e2e_coref.names.scorer import NameScorer, shipped_coefficients
from e2e_coref.names.uses import Uses

I = {"kind": "pronoun", "person": 1, "number": "singular"}  # noqa: E741
YOU = {"kind": "pronoun", "person": 2}
HE, SHE = ({"kind": "pronoun", "gender": gender} for gender in ("masculine", "feminine"))
SPEAKER, ADDRESSEE = I | {"kind": "implicit"}, YOU | {"kind": "implicit"}


def named(name, **others):
    return {"kind": "name", "type": "person", "name": name_of(name.split()), **others}


def decode(*rows, without=None):
    """A row is a mention's attributes, and the log odds of its links by the number of the row."""
    mentions = []
    for at, (attributes, _) in enumerate(rows):
        owner = mentions[attributes["owner"]] if "owner" in attributes else None
        mentions.append(TaggedMention((at, at), **{"score": 2.0, **attributes, "owner": owner}))
    links = {
        mention: {mentions[other]: value for other, value in odds.items()}
        for mention, (_, odds) in zip(mentions, rows, strict=True)
    }
    return mentions, cluster(links, [own for own in constraints_of(mentions) if own.name != without])


def constraints_of(mentions):
    uses = {}
    for own in mentions:
        if own.name:
            uses.setdefault(own.name, Uses()).spans.append(own.span)
    return [*CONSTRAINTS, *name_constraints(NameScorer(uses, shipped_coefficients("novels")), mentions)]


def entities(*rows, without=None):
    """A digit for the entity of each row."""
    mentions, clustering = decode(*rows, without=without)
    numbers = {}
    return "".join(str(numbers.setdefault(clustering.entity_of[own], len(numbers))) for own in mentions)


# For each constraint: the rows, their entities with it, and their entities without it.
CASES = {
    "aliases": (
        [
            (named("Lizzy", alias=0), {}),
            (named("Lizzy B", alias=1), {0: 30}),
            (named("Eliza", alias=0), {1: 30}),
        ],
        "010",
        "000",
    ),
    "speaker labels": (
        [
            (I | {"speaker": "Ada"}, {}),
            (I | {"speaker": "Bill"}, {0: 30}),
            (I | {"speaker": "Ada"}, {0: -30}),
        ],
        "010",
        "001",
    ),
    # "I want soup," said Karl. "I want salad," said Mona.
    "quoted I": (
        [
            (I | {"voice": 0}, {}),
            (named("Karl"), {0: 3}),
            (I | {"voice": 1}, {0: 5, 1: 4}),
            (named("Mona"), {2: -1}),
            (SPEAKER | {"voice": 0}, {1: 6}),
            (SPEAKER | {"voice": 1}, {3: 6}),
        ],
        "001101",
        "000101",
    ),
    # Tom came in. "You are late."
    "addressees": (
        [(named("Tom"), {}), (YOU | {"voice": 0}, {0: -1}), (ADDRESSEE | {"voice": 0}, {0: 4})],
        "000",
        "010",
    ),
    "turn-taking": (
        [
            (named("Tom"), {}),
            (named("Ann"), {}),
            (SPEAKER | {"voice": 0, "paragraph": 1}, {0: 6}),
            (SPEAKER | {"voice": 1, "paragraph": 2}, {0: 2, 1: 1}),
        ],
        "0101",
        "0100",
    ),
    "grammatical persons": ([(I, {}), (YOU, {0: 1})], "01", "00"),
    # Rita: My car... Sam: My car...
    "owners": (
        [(I | {"voice": "Rita"}, {}), ({"owner": 0}, {}), (I | {"voice": "Sam"}, {}), ({"owner": 2}, {1: 4})],
        "0123",
        "0121",
    ),
    "genders": ([(named("Sam"), {}), (SHE, {0: 5}), (HE, {1: 1})], "001", "000"),
    "stated genders": ([({"gender": "masculine"}, {}), (SHE, {0: 6})], "01", "00"),
    "same name": ([(named("Oslo", type="place"), {}), (named("Oslo", type="place"), {})], "00", "01"),
    "same person": ([(named("Ann Li"), {}), (named("Ann"), {0: -0.5})], "00", "01"),
    "different people": ([(named("Emma"), {}), (named("Harriet"), {0: 0.5})], "01", "00"),
}


@pytest.mark.parametrize("name", [constraint.name for constraint in constraints_of([])])
def test_a_constraint_corrects_the_network_and_is_named_for_it(name):
    rows, corrected, uncorrected = CASES[name]
    assert (entities(*rows), entities(*rows, without=name)) == (corrected, uncorrected)
    assert {decision.constraint for decision in decode(*rows)[1].decisions.values()} == {None, name}


@pytest.mark.parametrize("name", [own.name for own in constraints_of([]) if own.weight != HARD])
def test_a_sure_network_outweighs_what_the_user_has_not_stated(name):
    rows = [
        (attributes, {other: 30 * value for other, value in odds.items()})
        for attributes, odds in CASES[name][0]
    ]
    if name == "same name":
        rows[1] = rows[1][0], {0: -30}
    assert entities(*rows) == CASES[name][2]


def test_a_decision_holds_the_link_that_was_taken():
    (nun, monk, he), clustering = decode(({"gender": "feminine"}, {}), ({}, {}), (HE, {0: 14, 1: 2}))
    antecedent, confidence, constraint, probabilities = clustering.decisions[he]
    assert (antecedent, constraint) == (monk, "stated genders")
    assert confidence == probabilities[monk] == pytest.approx(0.787, abs=1e-3)
    assert probabilities[nun] == pytest.approx(0.107, abs=1e-3)


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (("Emma Woodhouse", "Emma", "Miss Emma Woodhouse"), "000"),
        (("Miss Bates", "Mrs. Bates"), "01"),
        (("John Knightley", "George Knightley"), "01"),
    ],
)
def test_which_names_differ(names, expected):
    assert (
        entities(*((named(name), {at - 1: 0.5} if at else {}) for at, name in enumerate(names))) == expected
    )


def test_a_name_that_comes_often_keeps_its_entity():
    def last(times):
        rows = [
            (named(name), {at - 2: 9} if at > 1 else {})
            for at, name in enumerate(["Mr. Li", "Mr. Wu"] * times)
        ]
        return entities(*rows, (named("Mr. Li"), {0: 0, 1: 5}))[-1]

    assert (last(1), last(16)) == ("1", "0")


def test_the_narrator_is_not_someone_whom_the_narration_keeps_calling_she():
    def last(times, **voice):
        rows = [(named("Ann"), {}), *[(SHE, {0: 9})] * times]
        return entities(*rows, (I | voice, {0: 3}))[-1]

    assert (last(0), last(4), last(4, voice="Ann")) == ("0", "1", "0")


def test_an_early_wrong_link_does_not_join_two_people_whom_the_text_keeps_naming():
    def first_two(times):
        later = [(named(name), {}) for name in ["Mr. Li", "Mr. Wu"] * times]
        return entities((named("Mr. Li"), {}), (named("Mr. Wu"), {0: 3}), *later)[:2]

    assert (first_two(0), first_two(16)) == ("00", "01")


def test_two_mentions_of_one_owners_car_stay_one():
    assert entities((I, {}), ({"owner": 0}, {}), (I, {0: 9}), ({"owner": 2}, {1: 1})) == "0101"


def test_one_stray_link_does_not_change_an_entitys_gender():
    rows = [(SHE, {at - 1: 9} if at else {}) for at in range(9)]
    assert entities(*rows, (HE, {8: 9}), (SHE, {9: 1})) == "0" * 11


def test_a_quotation_whose_speaker_is_unknown_keeps_the_networks_link():
    assert (
        entities((named("Ann"), {}), (I | {"voice": 0}, {0: 1}), (SPEAKER | {"voice": 0}, {0: -2})) == "001"
    )


@st.composite
def documents(draw):
    rows = []
    for at in range(draw(st.integers(1, 9))):
        attributes = draw(st.sampled_from([I, YOU, HE, SHE, named("Ann"), named("Mr. Li")]))
        stated = {"alias": draw(st.sampled_from([None, 0, 1])), "voice": draw(st.sampled_from(["", 0, 1]))}
        odds = draw(st.dictionaries(st.integers(0, at - 1), st.floats(-900, 900))) if at else {}
        rows.append((attributes | stated, odds))
    return rows


@settings(max_examples=200, derandomize=True, deadline=None)
@given(documents())
def test_aliases_hold_whatever_the_scores(rows):
    mentions, clustering = decode(*rows)
    stated = [own for own in mentions if own.alias is not None]
    for one in stated:
        for other in stated:
            assert (clustering.entity_of[one] is clustering.entity_of[other]) == (one.alias == other.alias)
    assert all(0 < decision.confidence <= 1 for decision in clustering.decisions.values())
