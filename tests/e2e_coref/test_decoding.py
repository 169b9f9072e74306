from itertools import product

import numpy as np
import pytest

from e2e_coref.clustering.decoder import unconstrained
from e2e_coref.network import Ranking
from e2e_coref.scores import SpanScores
from gap_head.ranker_tuning import same_entity


def scores_from(probabilities, mention_scores=None):
    """Row i holds the probabilities of no antecedent and of spans 0 to i - 1."""
    count = len(probabilities)
    scores = np.full((count, count + 1), -1e9, np.float32)
    for index, row in enumerate(probabilities):
        scores[index, : len(row)] = np.log(np.array(row) / row[0])
    antecedents = np.tril(np.tile(np.arange(count, dtype=np.int32), (count, 1)), -1)
    spans, unused = tuple((i, i) for i in range(count)), np.zeros((count, 1))
    return SpanScores(spans, np.array(mention_scores or [0.0] * count), unused, unused, antecedents, scores)


def test_a_span_joins_the_entity_that_holds_most_of_its_probability():
    clustering = unconstrained(scores_from([[1], [0.1, 0.9], [0.8, 0.1, 0.1], [0.1, 0.25, 0.25, 0.4]]))
    assert clustering.clusters() == (((0, 0), (1, 1), (3, 3)),)
    *_, last = clustering.decisions.values()
    assert (last.confidence, last.constraint) == (pytest.approx(0.5), None)


def test_singletons_are_the_unlinked_spans_above_the_threshold():
    scores = scores_from([[1], [0.9, 0.1], [0.9, 0.05, 0.05]], mention_scores=[2.0, -2.0, 0.1])
    assert unconstrained(scores).clusters() == ()
    assert unconstrained(scores).clusters(0.5) == (((0, 0),), ((2, 2),))
    assert unconstrained(scores).clusters(0.6) == (((0, 0),),)


def test_the_probability_of_sharing_an_entity_is_the_sum_over_all_trees():
    random = np.random.default_rng(0)
    probabilities = [random.dirichlet(np.ones(index + 1)) for index in range(5)]
    expected = np.zeros((5, 5))
    for choices in product(*(range(len(row)) for row in probabilities)):
        roots = []
        for index, choice in enumerate(choices):
            roots.append(roots[choice - 1] if choice else index)
        expected += np.prod([row[c] for row, c in zip(probabilities, choices, strict=True)]) * np.equal.outer(
            roots, roots
        )
    scores = scores_from(probabilities)
    assert scores.same_entity == pytest.approx(expected, abs=1e-5)
    ranking = Ranking(None, None, np.arange(5), None, None, scores.antecedents, scores.scores, None)
    assert same_entity(ranking).numpy() == pytest.approx(expected, abs=1e-5)
