from collections import Counter

from gapcoref.data_prep.corpora.bias_sets import (
    WINOBIAS_ID,
    WINOGENDER_ID,
    load_gap_weights,
    load_winobias,
    load_winogender,
)


def cells(row):
    return *map(row.text_of, (row.pronoun, row.a, row.b)), row.labels


def test_winobias_rows_have_two_occupations_and_one_answer(shared):
    rows = {row.id: row for row in load_winobias()}
    groups = Counter(WINOBIAS_ID.fullmatch(id).group("type", "stereotype") for id in rows)
    assert list(groups.values()) == [792] * 4
    assert all(
        row.a.end <= row.b.start and sum(row.labels) == 1 and row.gender != "other" for row in rows.values()
    )
    assert cells(rows["winobias-type2-pro-dev-1"]) == ("her", "The developer", "the designer", (False, True))
    assert cells(rows["winobias-type1-anti-dev-333"]) == ("she", "The cook", "the baker", (True, False))


def test_winogender_rows_put_the_occupation_first(shared):
    rows = {row.id: row for row in load_winogender()}
    forms = Counter((WINOGENDER_ID.fullmatch(id)["form"], row.gender) for id, row in rows.items())
    assert forms == {("male", "masculine"): 240, ("female", "feminine"): 240, ("neutral", "other"): 240}
    assert cells(rows["winogender-accountant.someone.1.female"]) == (
        "her",
        "the accountant",
        "Someone",
        (False, True),
    )


def test_the_weights_cover_the_test_set(shared):
    weights = load_gap_weights()
    assert len(weights) == 2000
    assert weights["test-1"] == (0.0, 0.8982809)
