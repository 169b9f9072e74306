"""NumPy, which predicts, against TensorFlow, which trains."""

import numpy as np
import pytest

from e2e_coref import ops
from e2e_coref.backend import tf
from e2e_coref.batching import Instance
from e2e_coref.features import FeatureReader
from e2e_coref.ops import tensorflow
from e2e_coref.ranker import Ranker
from e2e_coref.weights import get_weights, set_weights
from gap_head.scorer import PronounScorer
from gapcoref.data_prep.formats.reading import read_documents
from gapcoref.data_prep.text.tokenising import tokenise

SWITCHES = [
    "seed=1",
    "ranker.static_vectors=[]",
    "ranker.char_cnn=false",
    "ranker.language_model=false",
    "ranker.layer_mix=scalar",
    "ranker.word_size=0",
    "ranker.lstm_layers=0",
    "ranker.lstm_layers=2",
    "ranker.head_attention=off",
    "ranker.head_attention=ffnn",
    "ranker.head_over=static",
    "ranker.span_size=0",
    "ranker.mention_depth=2",
    "ranker.spans_per_word=30",
    "ranker.prune_crossing=false",
    "ranker.coarse_to_fine=false",
    "ranker.refinements=0",
    "ranker.refinements=2",
    "ranker.refine_all_scores=true",
    "ranker.speakers=false",
    "ranker.match_features=false",
    "ranker.pronoun_attention=false",
]


def share_random_weights(*networks):
    random = np.random.default_rng(0)
    weights = {
        name: random.uniform(0.5, 1.5, array.shape)
        if name.endswith("spread")
        else random.normal(0, len(array) ** -0.5 if name.endswith("kernel") else 0.3, array.shape)
        for name, array in get_weights(networks[0]).items()
    }
    for network in networks:
        set_weights(network, weights)


def links_of(found):
    return {
        (span, found.spans[antecedent]): score
        for span, antecedents, scores in zip(found.spans, found.antecedents, found.scores, strict=True)
        for antecedent, score in zip(antecedents, scores[1:], strict=True)
        if score > -1e8
    }


@pytest.mark.parametrize("switch", SWITCHES)
def test_the_ranker_scores_alike(tiny, tiny_encoder, samples, monkeypatch, switch):
    monkeypatch.setattr(ops, "_VALUES_A_CHUNK", 2000)
    rankers = [Ranker(tiny_encoder, tiny(switch).ranker, frozen=frozen) for frozen in (True, False)]
    share_random_weights(*(ranker.network for ranker in rankers))
    reader = rankers[0].reader
    documents = [read_documents(samples / "dev.conll")[0], tokenise("Rain").document]
    items = list(map(Instance, reader.read(list(map(reader.prepare, documents))), ("litbank", "ontonotes")))
    with monkeypatch.context() as patch:
        patch.setattr(ops, "tensorflow", None)
        in_numpy = rankers[0].score(items)
    for found, expected in zip(in_numpy, rankers[1].score(items), strict=True):
        assert found.spans == expected.spans
        assert found.scores.dtype == np.float32
        assert found.mention_scores == pytest.approx(expected.mention_scores, abs=1e-4)
        assert found.head_weights == pytest.approx(expected.head_weights, abs=1e-5)
        assert links_of(found) == pytest.approx(links_of(expected), rel=1e-4, abs=1e-3)
    assert len(links_of(in_numpy[0])) > 100


@pytest.mark.parametrize("switch", ["gap.funnel.input=evidence", "gap.funnel.input=clusters"])
def test_the_funnel_scores_alike(tiny, tiny_encoder, switch):
    experiment = tiny(switch)
    reader = FeatureReader(tiny_encoder, experiment.ranker)
    scorers = [PronounScorer(experiment.gap.funnel, reader, frozen=frozen) for frozen in (True, False)]
    share_random_weights(*(scorer.funnel for scorer in scorers))
    evidence = np.random.default_rng(1).standard_normal((7, 2, scorers[0].evidence.size), np.float32)
    found, expected = (scorer.logits(evidence) for scorer in scorers)
    assert found.std() > 0.1
    assert found == pytest.approx(expected, abs=1e-4)


def test_every_operation_has_both_back_ends_and_follows_its_arguments():
    operations = [
        name for name, value in vars(ops).items() if hasattr(value, "__wrapped__") and name[0] != "_"
    ]
    assert len(operations) > 20
    assert [name for name in operations if not hasattr(tensorflow, name)] == []
    values = np.ones((2, 2), np.float32)
    assert isinstance(ops.concat([values, values], axis=0), np.ndarray)
    assert isinstance(ops.concat([values, tf.constant(values)], axis=0), tf.Tensor)
