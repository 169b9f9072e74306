"""Each layer against its equations, written literally in NumPy."""

import numpy as np
import pytest
from scipy.special import expit, softmax

from e2e_coref.backend import keras, tf
from e2e_coref.weights import get_weights
from gap_head.ensemble.attention_rnn import WordAttention
from gap_head.ensemble.awd_lstm import Backbone
from gap_head.ensemble.batches import layout_of, shuffled_steps
from gap_head.ensemble.cnn import Convolutions
from gap_head.ensemble.model import fit_weights
from gap_head.ensemble.network import LockedDropout, Lstm

LENGTHS = [4, 1, 3]


@pytest.fixture
def words():
    keras.utils.set_random_seed(0)
    return np.random.default_rng(0).normal(size=(sum(LENGTHS), 5)).astype(np.float32)


def literal_lstm(words, weights, recurrent, order):
    states = []
    for row in np.split(words, np.cumsum(LENGTHS)[:-1]):
        hidden, cell, own = np.zeros(len(recurrent)), 0, []
        for word in row[::order]:
            i, c, f, o = np.split(word @ weights["kernel"] + hidden @ recurrent + weights["bias"], 4)
            cell = expit(f + 1) * cell + expit(i) * np.tanh(c)
            own.append(hidden := expit(o) * np.tanh(cell))
        states += own[::order]
    return np.array(states)


def test_the_lstm_in_both_directions(words):
    lstm, layout = Lstm(5, 3, weight_dropout=0.5), layout_of(LENGTHS)
    weights = get_weights(lstm)
    for direction, order in ((layout.forward, 1), (layout.backward, -1)):
        expected = literal_lstm(words, weights, weights["recurrent"], order)
        np.testing.assert_allclose(lstm(words, direction, False), expected, atol=1e-5)


@pytest.mark.parametrize("name", ["kernel", "recurrent", "bias"])
def test_the_lstms_gradient_is_the_slope_of_its_equations(words, name):
    lstm = Lstm(5, 3)
    with tf.GradientTape() as tape:
        states = lstm(words, layout_of(LENGTHS).forward, True)
    gradient, weights = tape.gradient(states, getattr(lstm, name).value).numpy(), get_weights(lstm)
    nudge = np.random.default_rng(1).normal(size=gradient.shape)
    ahead, behind = (weights | {name: weights[name] + step * nudge} for step in (1e-4, -1e-4))
    rise = literal_lstm(words, ahead, ahead["recurrent"], 1) - literal_lstm(
        words, behind, behind["recurrent"], 1
    )
    assert (gradient * nudge).sum() == pytest.approx(rise.sum() / 2e-4, rel=1e-3)


def test_drop_connect_is_one_mask_a_batch_on_the_recurrent_matrix_alone(words):
    lstm, masks = Lstm(5, 6, weight_dropout=0.5), []
    weights = get_weights(lstm)
    for _ in range(2):
        with tf.GradientTape() as tape:
            states = lstm(words, layout_of(LENGTHS).forward, True)
        masks.append(tape.gradient(states, lstm.recurrent.value).numpy() != 0)
        expected = literal_lstm(words, weights, 2 * masks[-1] * weights["recurrent"], 1)
        np.testing.assert_allclose(states, expected, atol=1e-5)
        assert 0.3 < masks[-1].mean() < 0.7
    assert not np.array_equal(*masks)


def test_locked_dropout_holds_for_a_row(words):
    dropped = LockedDropout(0.5)(np.ones((8, 40), np.float32), layout_of(LENGTHS).rows, True).numpy()
    assert len(np.unique(dropped[:4], axis=0)) == 1
    assert len(np.unique(dropped, axis=0)) == 3


def test_neither_language_model_sees_the_word_that_it_predicts(words, tiny):
    backbone, layout = Backbone(tiny("ensemble.awd_lstm.size=5").ensemble.awd_lstm, 5), layout_of(LENGTHS)
    changed = words + (np.arange(8) == 2)[:, None]
    moved = np.abs(np.subtract(backbone(words, layout, False), backbone(changed, layout, False))).sum(axis=2)
    assert [np.flatnonzero(direction).tolist() for direction in moved] == [[2, 3], [0, 1, 2]]


def test_word_attention(words):
    attention = WordAttention(5)
    w, h = get_weights(attention), words[[2, 3, 4]]
    u = np.tanh(h @ w["projection.kernel"] + w["projection.bias"])
    expected = softmax(u @ w["context.kernel"][:, 0]) @ h
    np.testing.assert_allclose(attention(words, np.array([[2, 3, 4, -1]]))[0], expected, atol=1e-5)


def test_convolutions_are_max_pooled_for_each_width(words):
    convolutions, sequence = Convolutions(5, (1, 3), 2), words[:4]
    w = get_weights(convolutions)
    expected = [
        np.max(
            [sequence[at : at + width].ravel() @ w[f"filters.{i}.kernel"] for at in range(5 - width)], axis=0
        )
        for i, width in enumerate((1, 3))
    ]
    np.testing.assert_allclose(convolutions(sequence[None])[0], np.ravel(expected).clip(0), atol=1e-5)


def test_an_epoch_has_every_row_once_and_no_tiny_batch():
    steps = shuffled_steps(range(61), 30, list, np.random.default_rng(0))
    assert sorted(row for step in steps for row in step.load()) == list(range(61))
    assert sorted(step.size for step in steps) == [20, 20, 21]


def test_fitted_weights_find_the_mixture_that_made_the_labels():
    outcomes = np.eye(3, dtype=bool)[[0] * 700 + [1] * 300]
    always_a_b_neither = np.repeat(np.eye(3)[:, None], 1000, axis=1)
    assert fit_weights(always_a_b_neither, outcomes) == pytest.approx([0.7, 0.3, 0], abs=0.002)
