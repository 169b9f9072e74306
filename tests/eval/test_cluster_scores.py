from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from gapcoref.data_prep.core.documents import Document
from gapcoref.data_prep.utilities.errors import GapcorefWarning, InputError
from gapcoref.eval.metrics.cluster_scores import METRICS, score_document_pairs, score_documents
from gapcoref.eval.metrics.clusters import ROW, count, heaviest_matching
from gapcoref.eval.metrics.document_pairs import pair_documents

pytestmark = pytest.mark.filterwarnings("ignore::gapcoref.GapcorefWarning")
seeded = settings(derandomize=True, max_examples=40, deadline=None, database=None)
WORDS = "a b c d e f g h i"
spans = st.tuples(st.integers(0, 7), st.integers(0, 1)).map(lambda s: (s[0], s[0] + s[1]))


def grouped(labels):
    clusters = tuple(tuple(s for s in labels if labels[s] == label) for label in set(labels.values()))
    return Document("story", (tuple(WORDS.split()),), clusters)


documents = st.dictionaries(spans, st.integers(0, 4)).map(grouped)


def test_the_worked_example_of_pradhan_et_al(document):
    key, response = document(WORDS, [0, 1, 2], [3, 4, 5, 6]), document(WORDS, [0, 1], [2, 3], [5, 6, 7, 8])
    scores = score_documents([key], [response])
    expected = {
        "muc": (2 / 5, 2 / 5),
        "bcub": (35 / 12 / 7, 4 / 8),
        "ceafm": (4 / 7, 4 / 8),
        "ceafe": (1.3 / 2, 1.3 / 3),
        "blanc": ((2 / 9 + 8 / 12) / 2, (2 / 8 + 8 / 20) / 2),
        "lea": ((3 * 1 / 3 + 4 * 1 / 6) / 7, (2 * 1 + 2 * 0 + 4 * 1 / 6) / 8),
        "mentions": (6 / 7, 6 / 8),
    }
    for metric, (recall, precision) in expected.items():
        score = getattr(scores, metric)
        assert (score.recall, score.precision) == pytest.approx((100 * recall, 100 * precision)), metric
    assert scores.conll_f1 == pytest.approx((40 + 100 * 5 / 11 + 52) / 3)


@pytest.mark.parametrize(
    ("key", "response", "recall", "precision"),
    [
        ([[0], [1, 2]], [[0], [1, 2]], 100, 100),
        ([[0], [1, 2]], [[0, 1, 2]], 100 * 2 / 3, 100 / 3),
        ([[0], [1, 2]], [[0], [1], [2]], 100 / 3, 100 / 3),
        ([[0]], [[0, 1]], 0, 0),
    ],
)
def test_lea_keeps_a_self_link_only_for_a_singleton_on_both_sides(document, key, response, recall, precision):
    lea = score_documents([document(WORDS, *key)], [document(WORDS, *response)]).lea
    assert (lea.recall, lea.precision) == pytest.approx((recall, precision))


@seeded
@given(documents.filter(lambda d: any(len(cluster) > 1 for cluster in d.clusters)))
def test_a_file_with_links_scores_100_against_itself(key):
    scores = score_documents([key], [key])
    assert [getattr(scores, metric).f1 for metric in METRICS] == pytest.approx([100] * len(METRICS))


@seeded
@given(documents, documents)
def test_precision_and_recall_swap_with_the_files(one, other):
    forth, back = score_documents([one], [other]), score_documents([other], [one])
    for metric in METRICS.keys() - {"blanc"}:
        assert getattr(forth, metric).recall == pytest.approx(getattr(back, metric).precision)


@seeded
@given(documents, st.lists(st.lists(spans, min_size=1, max_size=4), max_size=5), st.data())
def test_relabelling_changes_nothing_even_with_repeated_mentions(key, clusters, data):
    shuffled = [cluster[::-1] for cluster in data.draw(st.permutations(clusters))]
    first, second = (score_documents([key], [key.with_clusters(c)]) for c in (clusters, shuffled))
    assert first == second


@seeded
@given(documents, documents)
def test_blanc_counts_the_links_that_listing_them_finds(key, response):
    def listed(clusters):
        links = {pair for cluster in clusters for pair in combinations(sorted(cluster), 2)}
        every = set(combinations(sorted(span for cluster in clusters for span in cluster), 2))
        return {"links": links, "non_links": every - links}

    counts, gold, said = (
        count(key.clusters, response.clusters),
        listed(key.clusters),
        listed(response.clusters),
    )
    for kind in gold:
        both = len(gold[kind] & said[kind])
        assert counts[ROW[kind]].tolist() == [both, len(gold[kind]), both, len(said[kind])]


def test_the_sparse_matching_agrees_with_a_dense_solver():
    random = np.random.default_rng(0)
    for _ in range(100):
        shape = random.integers(1, 10, 2)
        dense = random.integers(1, 4, shape) / random.integers(1, 7, shape) * (random.random(shape) < 0.35)
        sparse = {(int(r), int(c)): dense[r, c] for r, c in zip(*dense.nonzero(), strict=True)}
        assert heaviest_matching(sparse) == pytest.approx(dense[linear_sum_assignment(dense, True)].sum())


def test_the_sparse_matching_sums_over_batches_of_components():
    block = {(0, 0): 3, (0, 1): 2, (1, 0): 2, (1, 1): 0.5}
    weights = {(2 * n + r, 2 * n + c): weight for n in range(1500) for (r, c), weight in block.items()}
    assert heaviest_matching(weights) == pytest.approx(4 * 1500)


def test_counts_are_summed_over_documents_and_missing_ones_are_empty(document):
    key = [document(WORDS, [0, 1, 2, 3]), document(WORDS, [0, 1], name="lost")]
    with pytest.warns(GapcorefWarning) as caught:
        pairs = pair_documents(key, [key[0], document(WORDS, [0, 1], name="stray")])
    assert [str(warning.message) for warning in caught] == [
        "1 document missing from the response, scored as empty: lost",
        "1 document of the response not in the key, ignored: stray",
    ]
    scores = score_document_pairs(pairs, per_document=True, intervals=True)
    assert (scores.muc.recall, scores.muc.precision) == (75, 100)
    assert {name: own.conll_f1 for name, own in scores.documents.items()} == {"story": 100, "lost": 0}
    assert scores.intervals["conll_f1"] == (0, 100)


def test_one_document_has_no_interval(document):
    pairs = pair_documents([document(WORDS, [0, 1])], [document(WORDS, [0, 1])])
    with pytest.warns(GapcorefWarning, match="only one"):
        assert score_document_pairs(pairs, intervals=True).to_json()["intervals"]["conll_f1"] is None


@pytest.mark.parametrize("side", ["key", "response"])
def test_repeated_mentions_count_once_however_many(document, side):
    clean, repeated = document(WORDS, [0, 1]), document(WORDS, [0, *[1] * 12], [1])
    with pytest.warns(GapcorefWarning, match=f"the {side} has 12 repeated mentions.*'b' at word 2 of story"):
        scores = score_documents(*([[repeated], [clean]] if side == "key" else [[clean], [repeated]]))
    assert scores.conll_f1 == 100


def test_repeats_do_not_decide_which_entity_keeps_a_mention(document):
    response = document(WORDS, [0, 0, 0, 5], [0, 1])
    assert pair_documents([response], [response])[0].response == (((0, 0), (1, 1)), ((5, 5),))


def test_singletons_on_one_side_warn_and_can_be_dropped(document):
    key, response = [document(WORDS, [0, 1])], [document(WORDS, [0, 1], [5])]
    with pytest.warns(GapcorefWarning, match="response has 1 singleton and the key has none"):
        assert score_documents(key, response).ceafe.precision == 50
    assert score_documents(key, response, drop_singletons=True).conll_f1 == 100


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (
            "a b x c d e f g h i",
            "9 words in the key and 10 in the response; word 3 is 'c' in the key and 'x'",
        ),
        ("a x c d e f g h i", "differs in 1 word: word 2 is 'b' in the key and 'x' in the response"),
        ("a b c d e w x y z", "differs in 4 words"),
    ],
)
def test_a_response_to_another_text_is_refused(document, words, message):
    with pytest.raises(InputError, match=message):
        score_documents([document(WORDS, [0, 1])], [document(words, [0, 1])])


def test_a_stray_word_outside_the_mentions_is_a_warning(document):
    with pytest.warns(GapcorefWarning, match="word 9 is 'i' in the key and 'x'"):
        assert (
            score_documents([document(WORDS, [0, 1])], [document(WORDS[:-1] + "x", [0, 1])]).conll_f1 == 100
        )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("words", ["-LRB- `` ann ''", "_ _ _ _"])
def test_escapes_and_filler_are_not_other_words(document, words):
    assert (
        score_documents([document('( " Ann "', [(0, 3), 2])], [document(words, [(0, 3), 2])]).conll_f1 == 100
    )


def test_documents_are_matched_across_ways_of_naming_them(document):
    key = [document(WORDS, [0, 1], name="nw/x"), document(WORDS, [2, 3], name="nw/x", part=1)]
    response = [document(WORDS, [2, 3], name="nw/x_1"), document(WORDS, [0, 1], name="nw/x_0")]
    assert score_documents(key, response).conll_f1 == score_documents(response, key).conll_f1 == 100
    with pytest.warns(GapcorefWarning, match="paired in order"):
        assert score_documents(key[:1], [document(WORDS, [0, 1], name="output")]).conll_f1 == 100


def test_documents_that_cannot_be_matched_are_refused(document):
    key = document(WORDS, [0, 1])
    with pytest.raises(InputError, match="no document in common"):
        score_documents([key], [document("x y", name="other")])
    with pytest.raises(InputError, match="more than one document named story"):
        score_documents([key], [key, key])
    with pytest.raises(InputError, match=r"no mention at \(8, 9\)"):
        score_documents([key], [document(WORDS, [0, (8, 9)])])
