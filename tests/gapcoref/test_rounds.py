"""A second round of training: adapters on a model cut to fewer layers, with short excerpts."""

import json

import numpy as np
import pytest

import gapcoref
from gapcoref.data_prep.documents import Document
from gapcoref.store.manifest import read_manifest, shipped_models
from gapcoref.store.trimming import trimmed
from gapcoref.training.excerpts import excerpts
from gapcoref.training.experiments import load_experiment
from gapcoref.training.rounds import rounds_of
from gapcoref.training.run import _scored_splits

TWO_ROUNDS = """
include "{tiny}"
first = ${{tiny}} {{
  second_round = second
  training.schedule.epochs = 1, gap.ranker.schedule.epochs = 0, gap.funnel.layer = 1
}}
second = ${{first}} {{
  encoder {{ depth = 1, layers = [1, 1], adapter_layers = [1], adapter_rank = 2 }}
  ranker.refinements = 0
}}
untuned = ${{first}} {{ gap.train = "", seed = 7 }}
led = ${{first}} {{ first_round = untuned }}
"""


def second_of(name, *overrides):
    return rounds_of(load_experiment(name, overrides=overrides), name, None, overrides, None)[1]


def test_a_run_goes_on_with_its_second_round(cli, tiny_config, tmp_path):
    (tmp_path / "two.conf").write_text(TWO_ROUNDS.format(tiny=tiny_config))
    outcome = cli("run", "first", "--config", tmp_path / "two.conf", "--out", tmp_path / "run")
    assert outcome.code == 0, outcome.err
    first, last = (read_manifest(tmp_path / "run" / folder) for folder in ("finetune", "model"))
    assert first.fields["components"] == ["ranker", "funnel"]
    assert last.fields["components"] == ["ranker", "adapters", "funnel"]
    assert (last.settings["encoder"].depth, last.settings["ranker"].refinements) == (1, 0)
    began = json.loads((tmp_path / "run/second-round/pretrain/settings.json").read_text())
    assert began["start_from"] == first.weights_mark


def test_a_first_round_takes_the_experiments_place_and_may_leave_out_gap(cli, tiny_config, tmp_path):
    (tmp_path / "two.conf").write_text(TWO_ROUNDS.format(tiny=tiny_config))
    outcome = cli("run", "led", "--config", tmp_path / "two.conf", "--out", tmp_path / "run")
    assert outcome.code == 0, outcome.err
    assert json.loads((tmp_path / "run/pretrain/settings.json").read_text())["seed"] == 7
    assert not (tmp_path / "run/finetune").exists()
    assert read_manifest(tmp_path / "run/model").fields["components"] == ["ranker", "adapters", "funnel"]


def test_the_second_round_takes_the_users_settings():
    second = second_of("base", "training.schedule.epochs=1")
    assert (second.encoder.adapter_rank, second.training.schedule.epochs) == (16, 1)
    assert second_of("paper") is None
    assert load_experiment("base", start_from="base").second_round == ""


def test_the_shipped_second_round_does_not_follow_another_model_unless_asked():
    with pytest.warns(gapcoref.GapcorefWarning, match="left out"):
        assert second_of("base", "ranker.lstm_size=8") is None
    assert second_of("base", "ranker.lstm_size=8", "second_round=base_adapted").ranker.lstm_size == 8


def test_fast_is_taught_first_and_meets_gap_only_in_its_second_round():
    first, second = rounds_of(load_experiment("fast"), "fast", None, [], None)
    assert {corpus.teacher for corpus in first.training.corpora} == {"base"}
    assert (first.gap.train, second.gap.train) == ("", "gap:development")
    assert first.tagger.schedule.epochs
    assert first.speakers.schedule.epochs


@pytest.mark.parametrize("name", shipped_models())
def test_a_shipped_model_has_the_sizes_of_its_recipes_last_round(name):
    first, second = rounds_of(load_experiment(name), name, None, [], None)
    last, shipped = second or first, read_manifest(name).settings
    assert (shipped["encoder"], shipped["ranker"]) == (last.encoder, last.ranker)


def test_a_dataset_with_no_test_split_is_scored_on_dev_alone():
    assert _scored_splits("everyday:dev", test=True) == ["everyday:dev"]
    assert _scored_splits("litbank:dev", test=True) == ["litbank:dev", "litbank:test"]


def test_trimming_keeps_the_attention_of_the_layers_that_stay(tiny):
    settings = tiny("encoder.depth=1", "encoder.layers=[1]", "ranker.refinements=0")
    name = "pair_features.attention.summary.kernel"
    # Paid and then received, each of two layers of three heads.
    weights = {name: np.arange(12)[:, None], "refinement.gate.bias": np.zeros(1)}
    kept = trimmed(weights, 2, settings.encoder, settings.ranker)
    assert {key: array.ravel().tolist() for key, array in kept.items()} == {name: [0, 1, 2, 6, 7, 8]}


@pytest.mark.parametrize("scheme", ["ontonotes", "litbank"])
def test_excerpts_are_short_and_keep_singletons_only_in_a_scheme_that_has_them(scheme):
    mentions = tuple((word, word) for word in range(0, 200, 2))
    long = Document("long", (("She", "ran"),) * 100, (mentions,))
    found = excerpts([long, Document("short", (("Hello",),))], 1, scheme)
    assert sum(len(part.words) for part in found) == 200
    assert {len(part.sentences) for part in found} == {1, 2, 3}
    for part in found:
        count = len(part.sentences)
        assert [len(c) for c in part.clusters] == ([count] if count > 1 or scheme == "litbank" else [])
    assert excerpts([long], 0, scheme) == []
