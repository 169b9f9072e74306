import pytest

from gap_head.ensemble.baselines import Baseline
from gap_head.ensemble.settings import RULES
from gap_head.ensemble.syntax import head_of, is_precluded, parse_distance, person_names

VISIT = "[Mary Jones] visited {Susan Clark} with a friend of Alice Brown."


def picked(rule, passage, spans="detected", seed=0):
    return passage.text.document.text_of(Baseline(rule, seed).pick(passage, spans))


@pytest.mark.parametrize(
    ("rule", "text", "detected", "given"),
    [
        ("token_distance", f"{VISIT} Then <she> left.", "Alice Brown", "Susan Clark"),
        ("topical_entity", f"Clark was ill. {VISIT} Then <she> left.", "Susan Clark", "Susan Clark"),
        ("syntactic_distance", f"{VISIT} Then <she> left.", "Susan Clark", "Susan Clark"),
        ("parallelism", f"{VISIT} Then <she> left.", "Mary Jones", "Mary Jones"),
        ("parallelism", f"{VISIT} The news pleased <her>.", "Susan Clark", "Susan Clark"),
        ("parallelism", "[Mary Jones] lost <her> keys near {Susan Clark}.", "Mary Jones", "Mary Jones"),
        ("syntactic_distance", "[Mary Jones] wept. {Susan Clark} hugged <her>.", "Mary Jones", "Mary Jones"),
    ],
)
def test_what_each_rule_picks(passage_of, rule, text, detected, given):
    passage = passage_of(text)
    assert (picked(rule, passage), picked(rule, passage, "given")) == (detected, given)


def test_the_random_pick_is_seeded_and_reaches_every_name(passage_of):
    passage = passage_of(f"{VISIT} Then <she> left.")
    picks = [picked("random", passage, seed=seed) for seed in range(20)]
    assert picks == [picked("random", passage, seed=seed) for seed in range(20)]
    assert set(picks) == {"Mary Jones", "Susan Clark", "Alice Brown"}


@pytest.mark.parametrize("rule", RULES)
def test_a_detected_pick_does_not_depend_on_a_and_b(passage_of, rule):
    other = "Mary Jones visited Susan Clark with [a friend] of {Alice Brown}. Then <she> left."
    assert picked(rule, passage_of(f"{VISIT} Then <she> left.")) == picked(rule, passage_of(other))


def test_probabilities_are_smoothed_counts_and_labels_stay_the_rules(passage_of):
    text, rule = f"{VISIT} Then <she> left.", Baseline("token_distance", 0)
    rule.fit([passage_of(text, labels) for labels in [(True, False)] * 4 + [(False, False)]])
    for spans, labels in (("given", (False, True)), ("detected", (False, False))):
        answer = rule.answer_passage(passage_of(text), spans)
        assert (answer.labels, answer.probabilities) == (labels, (5 / 8, 1 / 8, 2 / 8))
    nameless = passage_of("[The nurse] met {the clerk}, and <she> left.")
    assert rule.answer_passage(nameless, "detected").labels == (False, False)


def test_names_leave_out_places_and_possessive_marks(passage_of):
    passage = passage_of("[Mary Jones]'s sister flew to Paris. {Jones} said that <she> was tired.")
    assert [passage.text.document.text_of(name) for name in person_names(passage.parse)] == [
        "Mary Jones",
        "Jones",
    ]


@pytest.mark.parametrize(
    ("text", "arcs", "precluded"),
    [
        ("[Mary] saw <her> in {Rome}.", 2, True),
        ("<She> said that [Mary] loved {Rome}.", 3, True),
        ("[Mary] said that <she> loved {Rome}.", 3, False),
        ("After <she> left {Rome}, [Mary] wept.", 3, False),
        ("[Mary] left. {Rome} was hot. <She> wept.", 4, False),
    ],
)
def test_parse_distance_and_binding(passage_of, text, arcs, precluded):
    passage = passage_of(text)
    pronoun, name, _ = (head_of(passage.parse, span) for span in passage.mentions)
    assert (parse_distance(pronoun, name), is_precluded(pronoun, name)) == (arcs, precluded)
