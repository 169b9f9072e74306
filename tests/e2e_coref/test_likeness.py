from types import SimpleNamespace

import numpy as np

from e2e_coref.backend import tf
from e2e_coref.layers.likeness import Likeness
from e2e_coref.layers.spans import KeptSpans
from e2e_coref.repeats import repeat_buckets


def test_shares_of_words_and_cosines():
    batch = SimpleNamespace(word_hash=tf.constant([1, 2, 3, 9, 1, 3], tf.int64))  # the red car . the car
    kept = KeptSpans(tf.constant([0, 4]), tf.constant([2, 5]), tf.constant([2, 5]))
    heads = tf.constant([[3.0, 0], [1, 1]])
    measures = Likeness(4, 1)(tf.zeros((6, 4)), [heads], kept, batch).numpy()
    np.testing.assert_allclose(measures[1, 0], [1, 2 / 3, np.log(2), 0.5**0.5], atol=2e-3)
    np.testing.assert_allclose(measures[0, 1], [2 / 3, 1, np.log(2), 0.5**0.5], atol=2e-3)


def test_distances_to_repeats_of_a_word_and_of_its_phrases():
    buckets = repeat_buckets([1, 2, *range(10, 30), 1, 2, 2])
    assert buckets[1].tolist() == [0, 2, 0, 2, 0, 0]
    assert buckets[23].tolist() == [2, 1, 2, 0, 0, 0]
    assert not buckets[2:22].any()
