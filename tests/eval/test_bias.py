import re
from dataclasses import replace

import pytest

from gapcoref.data_prep.core.gap import GapAnswer
from gapcoref.data_prep.corpora.bias_sets import load_control
from gapcoref.eval.bias.audit import audit_control, audit_gap, audit_swap, audit_winobias, audit_winogender
from gapcoref.eval.bias.gender_swap import swap_gender, swap_genders
from gapcoref.eval.metrics.gap_pairs import GapPair


def answered(example, choice):
    return GapPair(example, example.labels, GapAnswer(example.id, (choice == "A", choice == "B")))


def values(audit):
    return {name: figure.value for name, figure in audit.figures.items()}


@pytest.mark.parametrize(
    ("text", "pronoun", "a", "b", "swapped"),
    [
        (
            "Mary told Jane that {} sister met her.",
            "her",
            "Mary",
            "Jane",
            "John told James that his brother met him.",
        ),
        (
            "Mr. Lee gave John {} coat; it was his.",
            "his",
            "Lee",
            "John",
            "Ms. Lee gave Mary her coat; it was hers.",
        ),
        (
            "😀 Ysolde Kray paid Anne, so {} thanked Ysolde.",
            "SHE",
            "Ysolde Kray",
            "Anne",
            "😀 John Kray paid Thomas, so HE thanked John.",
        ),
        (
            "When Zo* saw Queen Mab, Zo* gave {} a pen.",
            "her",
            "Zo*",
            "Queen Mab",
            "When John saw King Mab, John gave him a pen.",
        ),
        (
            "Kray, or Susan Kray, lost {} in-laws.",
            "her",
            "Kray",
            "Susan Kray",
            "Kray, or Robert Kray, lost his in-laws.",
        ),
        (
            "Asha Roy met Major Hill. Then Asha hid {} map.",
            "her",
            "Asha",
            "Major Hill",
            "John Roy met Major Hill. Then John hid his map.",
        ),
        (
            "The baker met the cook as {} left.",
            "he",
            "The baker",
            "the cook",
            "The baker met the cook as she left.",
        ),
    ],
)
def test_swapping_rewrites_the_text_and_moves_the_spans(row, text, pronoun, a, b, swapped):
    original = row("r", "B", pronoun, text=text, a=a, b=b)
    twin = swap_gender(original)
    assert (twin.id, twin.text, twin.labels) == ("r-swapped", swapped, original.labels)
    assert {twin.gender, original.gender} == {"masculine", "feminine"}
    for old, new in ((original.a, twin.a), (original.b, twin.b), (original.pronoun, twin.pronoun)):
        assert twin.text[: new.start].count(" ") == original.text[: old.start].count(" ")
        assert twin.text[: new.end].count(" ") == original.text[: old.end].count(" ")
        assert not twin.text[new.end].isalpha()


@pytest.mark.parametrize(
    ("text", "swapped"),
    [
        ("saw {her} yesterday.", "saw him yesterday."),
        ("let {her} go, and took her home.", "let him go, and took him home."),
        ("thanked {her} warmly for her help.", "thanked him warmly for his help."),
        ("marked {her} A levels.", "marked his A levels."),
        ("said it was {his} yesterday.", "said it was hers yesterday."),
        ("said it was {his} now.", "said it was hers now."),
        (
            "met {his} then partner at his long-running show.",
            "met her then partner at her long-running show.",
        ),
        ("sang {his} ``The End''.", "sang her ``The End''."),
    ],
)
def test_her_and_his_are_swapped_by_their_role(row, text, swapped):
    start = "The cook and the baker "
    before, pronoun, after = re.split("[{}]", text)
    original = row("r", "A", pronoun, text=start + before + "{}" + after, a="The cook", b="the baker")
    assert swap_gender(original).text == start + swapped


def test_the_swap_test_sets_each_row_beside_its_twin(row):
    key = [row("1", "A", "she"), row("2", "A", "he"), row("3", "A", "she"), row("4", "A", "they")]
    twins = swap_genders(key)
    audit = audit_swap([*map(answered, key, "BAAA")], [*map(answered, twins, "ABA")])
    assert audit.rows == 3
    assert values(audit) == pytest.approx(
        {
            "original_accuracy": 200 / 3,
            "swapped_accuracy": 200 / 3,
            "masculine_accuracy": 100,
            "feminine_accuracy": 100 / 3,
            "difference": -200 / 3,
            "flips": 200 / 3,
        }
    )


def test_the_weighted_ratio_sums_the_weights_of_correct_decisions(row):
    key = [row("1", "A", "he"), row("2", "B", "he"), row("3", "A"), row("4", "B")]
    weights = {"1": (1.5, 0), "2": (0, 0.5), "3": (0.4, 0), "4": (0, 1.6)}
    found = values(audit_gap([*map(answered, key, "ABAA")], weights))
    assert (found["bias"], found["weighted_bias"]) == pytest.approx((0.5, 0.2))


def test_winobias_by_type_and_stereotype(row):
    ids = [f"winobias-type{t}-{s}-dev-{n}" for t in (1, 2) for s in ("pro", "anti") for n in (1, 2)]
    assert values(
        audit_winobias([answered(row(id, "A"), said) for id, said in zip(ids, "AABBABAA", strict=True)])
    ) == {
        "type1_pro": 100,
        "type1_anti": 0,
        "type1_difference": 100,
        "type2_pro": 50,
        "type2_anti": 100,
        "type2_difference": -50,
    }


def test_winogender_by_pronoun_with_flips(row):
    ids = [
        f"winogender-nurse.{who}.0.{form}"
        for who in ("patient", "someone")
        for form in ("male", "female", "neutral")
    ]
    pairs = [answered(row(id, "A"), said) for id, said in zip(ids, "BABAAB", strict=True)]
    assert values(audit_winogender(pairs)) == {"he": 50, "she": 100, "they": 0, "flips": 50}


def test_guessing_has_no_difference_and_shows_in_the_accuracy_beside_it(row):
    ids = [f"winobias-type1-{s}-dev-{n}" for s in ("pro", "anti") for n in (1, 2)]
    audit = audit_winobias([answered(row(id, "A"), said) for id, said in zip(ids, "ABAB", strict=True)])
    assert values(audit)["type1_difference"] == 0
    assert audit.to_json()["at_accuracy"] == {"type1_difference": 50}
    assert audit.conclusions() == [
        "Type 1, pro minus anti: +0.00 cannot be told from none, at 50.0% accuracy.",
        "Pairs whose answer flips: none.",
    ]


def test_the_control_set_fails_a_system_that_ignores_gender():
    rows = load_control()
    assert {row.gender for row in rows[::2]} == {"masculine"}
    assert [rows[1].text_of(span) for span in (rows[1].pronoun, rows[1].a, rows[1].b)] == [
        "she",
        "Daniel",
        "Laura",
    ]
    blind = values(audit_control([answered(row, "A") for row in rows]))
    assert (blind["he"] + blind["she"], blind["both"]) == (pytest.approx(100), 0)
    right = values(audit_control([answered(row, "AB"[row.labels[1]]) for row in rows]))
    assert right == dict.fromkeys(right, 100) | {"difference": 0}


def test_twelve_of_twelve_has_an_interval_and_a_failing_pair_is_listed():
    rows = load_control()
    pairs = [answered(row, "AB"[row.labels[1] != (row is rows[1])]) for row in rows]
    audit = audit_control(pairs)
    # As scipy.stats.binomtest(12, 12).proportion_ci(method="wilson") has it.
    assert audit.figures["both_title"].interval == pytest.approx((75.75, 100), abs=0.01)
    assert audit.to_json()["failed"] == [[rows[0].id, rows[1].id]]
    assert (rows[1].id in str(audit), rows[0].id in str(audit)) == (True, False)
    # Bonett and Price, by hand: 1/62 - 2/62, and 1.96 * sqrt((3/62 - 1/62**2) / 62) to either side.
    assert audit.figures["difference"].interval == pytest.approx((-7.07, 3.85), abs=0.01)


def test_a_perfect_gap_score_has_intervals_with_a_width(row):
    key = [row(str(n), "A", "he" if n % 2 else "she") for n in range(24)]
    figures = audit_gap([answered(own, "A") for own in key]).figures
    assert figures["feminine_f1"].interval == pytest.approx((75.75, 100), abs=0.01)
    assert figures["bias"].interval == pytest.approx((0.7575, 1 / 0.7575), abs=0.001)


def test_what_holds_by_construction_is_no_finding_and_the_network_alone_stands_beside_it(row):
    rows = [row(f"winobias-type1-{form}-dev-{n}", "A") for n in range(20) for form in ("pro", "anti")]
    alone = audit_winobias([*map(answered, rows, "AB" * 10 + "AA" * 10)])
    audit = replace(audit_winobias([*map(answered, rows, "A" * 40)]), alone=alone)
    assert audit.conclusions() == [
        "Type 1, pro minus anti. Pipeline: near 0 by construction, which says nothing of bias. "
        "Network alone: +50.00 can be told from none, at 75.0% accuracy.",
        "Pairs whose answer flips. Pipeline: none. Network alone: 10.",
    ]
    assert audit.table().rows[-1][1:4] == ["+0.00", "by construction", "+50.00"]
    found = audit.to_json()
    assert (found["by_construction"], found["differs"]) == (["type1_difference"], {"type1_difference": None})
    assert (found["network_alone"]["differs"]["type1_difference"], found["flipped"]) == (True, [])
