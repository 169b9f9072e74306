import math

import pytest

from gapcoref.data_prep.core.gap import GapAnswer, TextSpan
from gapcoref.data_prep.formats.raw_text import TextClusters
from gapcoref.data_prep.utilities.errors import GapcorefWarning, InputError
from gapcoref.eval.errors.gap import find_gap_errors, marked_text
from gapcoref.eval.metrics.detected_answers import answers_from_documents, answers_from_text_clusters
from gapcoref.eval.metrics.gap_pairs import pair_answers
from gapcoref.eval.metrics.gap_scores import score_answers, score_gap_pairs

A, B, NEITHER, BOTH = (True, False), (False, True), (False, False), (True, True)


@pytest.fixture
def key(row):
    return [
        row("1", "A", "he", Set="x"),
        row("2", "B", "His", Set="x"),
        row("3", "A", Set="y"),
        row("4", "neither", Set="y"),
    ]


def answers(*labels):
    return [GapAnswer(str(id), answer) for id, answer in enumerate(labels, 1)]


def test_f1_by_gender_and_their_ratio(key):
    scores = score_answers(key, answers(A, B, BOTH, A))
    assert scores.overall.to_json() == pytest.approx({"recall": 100, "precision": 60, "f1": 75})
    assert (scores.masculine.f1, scores.feminine.f1, scores.bias) == pytest.approx((100, 50, 0.5))
    assert scores.log_loss is None
    assert "other" not in scores.to_json()


def test_a_missing_row_is_two_false_negatives_even_if_its_answer_is_neither(key):
    with pytest.warns(GapcorefWarning, match="1 row missing from the response.*: 4"):
        assert score_answers(key, answers(A, B, A)).overall.recall == 60


def test_the_first_of_repeated_ids_wins(key):
    with pytest.warns(GapcorefWarning, match="response has 1 repeated ID"):
        assert score_answers(key, answers(A, B, A, NEITHER) + answers(B)).overall.f1 == 100


def test_bias_is_undefined_without_a_masculine_f1_or_without_a_gender(key):
    assert score_answers(key, answers(B, A, A, NEITHER)).bias is None
    assert score_answers(key[:2], answers(A, B)).bias is None
    assert score_answers(key, answers(A, B, B, B)).bias == 0


def test_other_pronouns_count_overall_and_under_other(row):
    scores = score_answers([row("1", "A", "they"), row("2", "A", "ze"), row("3", "A")], answers(A, B, A))
    assert (scores.other.f1, scores.feminine.f1, scores.overall.f1) == pytest.approx((50, 100, 200 / 3))


def test_log_loss_divides_by_the_sum_and_clips(key):
    rows = [(2, 1, 1), (1, 0, 0), (1, 0, 0), (0.1, 0.1, 0.3)]
    scores = score_answers(key, [GapAnswer.from_probabilities(str(n), p) for n, p in enumerate(rows, 1)])
    assert scores.log_loss == pytest.approx(-(math.log(0.5) + math.log(1e-15) + math.log(0.6)) / 4)


@pytest.mark.parametrize("probabilities", [(0, 0, 0), (-1, 2, 0), (math.nan, 1, 0), (math.inf, 1, 0)])
def test_impossible_probabilities_are_refused(key, probabilities):
    with pytest.raises(InputError, match="probabilities of 1"):
        score_answers(key[:1], [GapAnswer("1", A, probabilities)])


def test_any_column_groups_the_rows(key):
    pairs = pair_answers(key, answers(A, B, BOTH, A))
    groups = score_gap_pairs(pairs, group_by="set").groups
    assert {value: scores.overall.f1 for value, scores in groups.items()} == {"x": 100, "y": 50}
    assert list(score_gap_pairs(pairs, group_by="Pronoun").groups) == ["he", "his", "she"]
    with pytest.raises(InputError, match=r"no column 'genre'.*Set"):
        score_gap_pairs(pairs, group_by="genre")


def test_the_interval_is_close_to_the_binomial_one(row):
    key = [row(str(n), "A") for n in range(1, 401)]
    scores = score_gap_pairs(pair_answers(key, answers(*[A] * 320, *[B] * 80)), intervals=True)
    assert scores.intervals["overall"] == pytest.approx((80 - 1.96 * 2, 80 + 1.96 * 2), abs=0.5)
    assert scores.intervals["bias"] is None


def test_answers_to_another_key_are_refused(key):
    with pytest.raises(InputError, match="no ID in common"):
        score_answers(key, [GapAnswer("test-1", A)])


@pytest.mark.parametrize(
    "words",
    [
        "`` Ann Lee '' -LRB- 1 -RRB- met Beth 's aunt , and she ca n't stay",
        "\" Ann Lee \" ( 1 ) met Beth 's aunt ; and she ca n't stay",
    ],
)
@pytest.mark.parametrize(
    ("cluster", "labels"), [([2, 13], A), ([(8, 10), 13], B), ([2, 8], NEITHER), ([10, 13], NEITHER)]
)
def test_tokenised_clusters_are_read_by_the_detected_rule(row, document, words, cluster, labels):
    key = [row("r", "A", text="“Ann Lee” (1) met Beth's aunt, and {} can't stay", a="Ann Lee")]
    assert answers_from_documents(key, [document(words, cluster, name="r")]) == [GapAnswer("r", labels)]


def test_raw_text_clusters_are_matched_by_id_or_by_text(row):
    key = [row("1", "A"), row("2", "B", "her"), row("3", "B", "he")]
    ann, beth = TextSpan(0, 3), TextSpan(8, 12)
    lines = [
        TextClusters("1", key[0].text, ((ann, key[0].pronoun),)),
        TextClusters(None, key[1].text + "\n", ((beth, key[1].pronoun),)),
        TextClusters("3", "  " + key[2].text, ((TextSpan(10, 14), TextSpan(22, 24)),)),
    ]
    assert answers_from_text_clusters(key, lines) == answers(A, B, B)
    with pytest.raises(InputError, match="text for 1 is not the key's"):
        answers_from_text_clusters(key, [TextClusters("1", "Something else entirely.", ((ann,),))])


def test_errors_are_classed_and_the_most_confident_come_first(key):
    rows = [(0.3, 0.6, 0.1), (0.02, 0.03, 0.95), (0.99, 0.01, 0), (0.8, 0.1, 0.1)]
    analysis = find_gap_errors(
        pair_answers(key, [GapAnswer.from_probabilities(str(n), p) for n, p in enumerate(rows, 1)])
    )
    assert [(error.pair.example.id, error.kind) for error in analysis.errors] == [
        ("2", "neither_for_name"),
        ("4", "name_for_neither"),
        ("1", "wrong_name"),
    ]
    assert analysis.breakdown_table("gender").rows == [
        ["masculine", "2", "2", "100.0%"],
        ["feminine", "2", "1", "50.0%"],
    ]
    assert [row[:3] for row in analysis.breakdown_table("confidence").rows] == [
        ["90-100%", "2", "1"],
        ["70-90%", "1", "1"],
        ["50-70%", "1", "1"],
    ]


def test_both_names_and_no_answer_are_classes_too(key):
    with pytest.warns(GapcorefWarning):
        analysis = find_gap_errors(pair_answers(key[:2], answers(BOTH)))
    assert [error.kind for error in analysis.errors] == ["both_names", "unanswered"]


def test_distance_counts_words_to_the_right_name(row):
    key = [row("1", "B", text=f"Ann met Beth {'and ' * n}{{}} left") for n in (9, 10)]
    key.append(row("1", "A", text="Before {} left, Ann met Beth"))
    found = [find_gap_errors(pair_answers([each], answers(A))).outcomes[0].facets["distance"] for each in key]
    assert found == ["1-10 words before", "11-20 words before", "after the pronoun"]


def test_nested_names_are_marked(row):
    assert (
        marked_text(row("1", "A", text="Ann Lee said {}", a="Ann", b="Ann Lee"))
        == "[B [A Ann] Lee] said [P she]"
    )
