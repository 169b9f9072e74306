import numpy as np
import pytest
from scipy.special import softmax

from e2e_coref.weights import get_weights, set_weights
from gap_head.funnel import Funnel, WidePath, fit_wide_path, relevance


@pytest.fixture(scope="module")
def rows():
    """Inputs, and labels drawn from the logit 2 * first - second + 1."""
    random = np.random.default_rng(0)
    inputs = random.normal(size=(8000, 2, 3)).astype(np.float32)
    chances = softmax(np.pad(inputs @ [2.0, -1, 0] + 1, [(0, 0), (0, 1)]), axis=1)
    return inputs, random.multinomial(1, chances)[:, :2].astype(bool)


def test_the_wide_path_finds_the_weights_that_made_the_labels(rows):
    wide = fit_wide_path(*rows, penalty=1)
    assert [*wide.weights, wide.bias] == pytest.approx([2, -1, 0, 1], abs=0.1)
    assert 0 < fit_wide_path(*rows, penalty=50_000).weights[0] < 0.15


@pytest.mark.parametrize("answer", [(False, False), (True, False), (True, True)])
def test_rows_that_all_have_one_answer_give_modest_numbers(rows, answer):
    inputs, labels = rows[0][:20], np.tile(answer, (20, 1))
    assert abs(fit_wide_path(inputs, labels, penalty=700).bias) < 10
    assert np.isfinite(relevance(inputs, labels, 0.7)).all()


def test_relevance_follows_the_correlation_with_the_label(rows):
    inputs, labels = rows
    expected = np.abs(np.corrcoef(labels.ravel(), inputs.reshape(-1, 3).T)[0, 1:]) + 0.02
    assert relevance(inputs, labels, 1) == pytest.approx(expected / np.sqrt(np.mean(expected**2)), abs=0.02)
    assert relevance(inputs, labels, 0).tolist() == [1, 1, 1]


def test_a_funnel_weighs_its_inputs_whatever_their_units(rows, tiny):
    inputs, labels = rows
    funnel, evidence = Funnel(tiny().gap.funnel, 3), inputs * np.float32([0.1, 1, 50]) + 7
    funnel.adapt(evidence, labels, 1)
    assert funnel.inputs_of(evidence).std(axis=(0, 1)) == pytest.approx(relevance(*rows, 1), abs=0.02)


def test_a_funnel_takes_in_its_share_of_the_wide_logit(rows, tiny):
    funnel, random = Funnel(tiny().gap.funnel, 3), np.random.default_rng(0)
    set_weights(funnel, {name: random.normal(size=own.shape) for name, own in get_weights(funnel).items()})
    evidence, wide = rows[0][:6, 0], WidePath(np.array([1.0, 2, 3]), 4.0)
    deep = funnel(evidence, training=False).numpy()
    funnel.take_in(wide, 0.25)
    expected = 0.75 * deep + 0.25 * (funnel.inputs_of(evidence) @ wide.weights + 4)
    assert funnel(evidence, training=False).numpy() == pytest.approx(expected, rel=1e-4)
