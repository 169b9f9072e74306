from dataclasses import replace

import numpy as np
import pytest

from e2e_coref.backend import keras
from e2e_coref.batching import Instance, make_batch
from e2e_coref.layers.span_pruning import best_spans
from e2e_coref.network import Ranking
from e2e_coref.ranker import Ranker
from e2e_coref.static_vectors import VectorFile
from e2e_coref.training.losses import Targets, antecedent_loss, coarse_loss, make_targets
from e2e_coref.training.optimiser import Optimiser
from e2e_coref.training.ranker_task import RankerTask, TrainingCorpus
from e2e_coref.training.trainer import Trainer
from e2e_coref.weights import get_weights
from gapcoref.data_prep.formats.reading import read_documents
from gapcoref.data_prep.text.tokenising import tokenise
from gapcoref.data_prep.utilities.errors import InputError
from gapcoref.store.borrowing import model_of
from gapcoref.store.models import load_model, save_model

ABLATIONS = {
    "words": ["ranker.char_cnn=false", "ranker.static_vectors=[]", "ranker.lstm_layers=0"],
    "language model": ["ranker.language_model=false", "training.crop_sentences=2"],
    "spans": ["ranker.head_attention=off", "ranker.spans_per_word=30", "ranker.prune_crossing=false"],
    "pairs": [
        "ranker.coarse_to_fine=false",
        "ranker.refinements=0",
        "ranker.speakers=false",
        "ranker.match_features=false",
        "ranker.pronoun_attention=false",
        "training.mention_loss=0",
    ],
}


def new_task(experiment, encoder, documents):
    keras.utils.set_random_seed(0)
    ranker = Ranker(encoder, experiment.ranker)
    texts = ranker.prepare_corpus(documents, "samples")
    task = RankerTask(
        model_of(ranker, {}), [TrainingCorpus("samples", "ontonotes", texts, texts)], experiment.training
    )
    task.adapt()
    return task


def scores_of(ranker, *documents, scheme="ontonotes"):
    return ranker.score(
        [Instance(own, scheme) for own in ranker.reader.read(list(map(ranker.reader.prepare, documents)))]
    )


def test_a_tiny_corpus_is_learned(tiny, tiny_encoder, samples, tmp_path):
    no_dropout = [f"ranker.{part}_dropout=0" for part in ("word", "lstm", "ffnn")]
    experiment = tiny(*no_dropout, "training.schedule.epochs=120", "training.schedule.evaluate_every=120")
    task = new_task(experiment, tiny_encoder, read_documents(samples / "dev.conll")[:2])
    assert task.evaluate().score < 30
    Trainer(task, experiment.training.schedule, folder=tmp_path, stage="ranker", seed=0).train()
    assert task.evaluate().score > 95


@pytest.mark.parametrize("overrides", ABLATIONS.values(), ids=ABLATIONS)
def test_each_ablation_trains_saves_and_reloads(tiny, tiny_encoder, samples, tmp_path, overrides):
    experiment, documents = tiny(*overrides), read_documents(samples / "dev.conll")[:1]
    task = new_task(experiment, tiny_encoder, documents)
    optimiser = Optimiser(task.network, task.loss, experiment.training.schedule)
    batch = task.epoch(np.random.default_rng(0))[0].load()
    losses = [optimiser.step(batch, step, 0.5) for step in range(12)]
    assert losses[-1] < losses[0]

    save_model(task.model, tmp_path / "model")
    reloaded = load_model(tmp_path / "model").ranker
    assert reloaded.settings == experiment.ranker
    stored = get_weights(reloaded.network)
    for name, array in get_weights(task.network).items():
        assert np.array_equal(stored[name], array.astype(np.float16))
    assert np.isfinite(scores_of(reloaded, *documents)[0].probabilities).all()


def test_scores_depend_on_the_scheme_but_not_on_the_batch(tiny_model, samples):
    ranker, documents = load_model(tiny_model).ranker, read_documents(samples / "dev.conll")
    one_word = tokenise("Hello").document
    [alone], together = (
        scores_of(ranker, documents[1]),
        scores_of(ranker, documents[0], one_word, documents[1]),
    )
    assert together[2].spans == alone.spans
    assert together[2].same_entity == pytest.approx(alone.same_entity, abs=1e-3)
    assert together[1].spans == ((0, 0),)
    [other] = scores_of(ranker, documents[1], scheme="litbank")
    assert abs(other.mention_scores.max() - alone.mention_scores.max()) > 0.01


def test_pruning_drops_crossing_spans_but_keeps_nested_and_forced_ones():
    starts, ends = np.array([0, 1, 1, 2, 3, 4]), np.array([2, 1, 3, 2, 3, 4])
    scores, forced = np.array([9.0, 7, 8, 1, 6, 0]), np.array([0, 0, 0, 0, 0, 1], bool)
    found = best_spans(scores, starts, ends, forced, np.zeros(5, int), per_word=1, no_crossing=True)
    assert found.tolist() == [0, 1, 3, 4, 5]
    many = np.arange(40)
    found = best_spans(-many, many, many, many == 39, 0 * many, per_word=0.25, no_crossing=True)
    assert found.tolist() == [*range(10), 39]


@pytest.mark.parametrize(("words", "kept"), [(5, 5), (60, 24), (200, 60), (1000, 250)])
def test_prediction_keeps_more_spans_of_a_short_text(words, kept):
    each = np.arange(words)
    found = best_spans(-each, each, each, each < 0, 0 * each, per_word=0.25, no_crossing=True, generous=True)
    assert len(found) == kept


def test_the_loss_is_the_marginal_likelihood_of_all_correct_antecedents():
    never = -1e9
    scores = np.array([[0, never, never], [0, 1, never], [0, 2, -1], [0, 3, 0.5], [0, 9, 9]], np.float32)
    antecedents = np.array([[0, 0], [0, 0], [1, 0], [2, 0], [0, 1]])
    ranking = Ranking(None, None, np.arange(5), None, None, antecedents, scores, None)
    e = np.exp
    expected = -np.log(e(1) / (1 + e(1)) * (e(2) + e(-1)) / (1 + e(2) + e(-1)) / (1 + e(3) + e(0.5)))
    entities = np.array([1, 1, 1, 0, -1])  # then a span that is no mention, and one that is unknown
    assert float(antecedent_loss(ranking, Targets(entities, None))) == pytest.approx(expected, abs=1e-5)


def test_the_coarse_loss_ranks_the_correct_antecedents_among_all_earlier_spans():
    coarse_scores = np.full((6, 6), -1e9, np.float32)
    coarse_scores[np.tril_indices(6, -1)] = [7, 1, 2, 3, 0, -1, 5, 5, 5, 5, 9, 8, 7, 6, 5]
    ranking = Ranking(None, None, np.arange(6), None, None, None, None, coarse_scores)
    e = np.exp
    expected = -np.log(e(1) / (e(1) + e(2)) * (e(3) + e(-1)) / (e(3) + e(0) + e(-1)))
    entities = np.array([1, 0, 1, 1, 0, 2])  # Non-mentions and first mentions cost nothing.
    assert float(coarse_loss(ranking, Targets(entities, None))) == pytest.approx(expected, abs=1e-5)
    assert float(coarse_loss(ranking, Targets(np.full(6, -1), None))) == 0


def test_targets_follow_a_crop_and_skip_spans_that_cannot_be_ranked(tiny, tiny_encoder):
    ranker = Ranker(tiny_encoder, tiny().ranker)
    document = tokenise("Ann left. Her dog barked. It was sad.").document
    document = replace(document, clusters=(((0, 0), (3, 3)), ((3, 4), (7, 7)), ((5, 8),)))
    cropped = ranker.reader.read([ranker.reader.prepare(document)])[0].crop(1, 3)
    batch = make_batch([Instance(cropped, "ontonotes")], ranker.settings)
    entity = make_targets(batch, [cropped.document], [None]).entity
    marked = {(batch.starts[i], batch.ends[i]): entity[i] for i in np.flatnonzero(entity)}
    assert marked == {(0, 0): 1, (0, 1): 2, (4, 4): 2}
    assert cropped.pronouns.tolist() == [0, 4]


def test_glove_files_are_read_with_spaces_in_words_and_a_lower_case_fallback(tmp_path):
    path = tmp_path / "glove.txt"
    path.write_bytes(b"\xef\xbb\xbf3 2\r\nthe 3 4\r\n. . . 0 2\r\nMary\t-1\t0\r\n\r\n")
    found = VectorFile(path).look_up(["The", ". . .", "Mary", "mary"])
    assert found == pytest.approx(np.array([[0.6, 0.8], [0, 1], [-1, 0], [0, 0]]), abs=1e-3)


@pytest.mark.parametrize("line", ["cat 1", "cat 1 two", "cat 1 nan", "cat 1 2 3"])
def test_a_wrong_line_of_vectors_is_named(tmp_path, line):
    path = tmp_path / "glove.txt"
    path.write_text(f"the 3 4\n{line}\n")
    with pytest.raises(InputError, match="line 2: expected a word and 2 numbers"):
        VectorFile(path)
