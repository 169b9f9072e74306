"""The stages of a run, and what the later ones add: adapters, GAP rows in the mix, and short excerpts."""

import json
import re

import numpy as np
import pytest

from gapcoref.data_prep.core.documents import Document
from gapcoref.data_prep.corpora.datasets import load_examples
from gapcoref.data_prep.utilities.errors import InputError, SettingError
from gapcoref.store.fingerprints import text_marks
from gapcoref.store.manifest import read_manifest, shipped_models
from gapcoref.store.trimming import trimmed
from gapcoref.training.excerpts import excerpts
from gapcoref.training.gap_rows import divided
from gapcoref.training.plan import Plan
from gapcoref.training.run import _scored_splits

THREE_STAGES = """
include "{tiny}"
staged = ${{tiny}} {{
  stages = [pretrain, adapters, adapters_finetune]
  training.schedule.epochs = 1, training.mixed_precision = true
  gap.ranker.schedule.epochs = 1, gap.funnel.layer = 1
  stage.adapters {{
    encoder {{ depth = 1, layers = [1, 1], adapter_layers = [1], adapter_rank = 2 }}
    ranker.refinements = 0, training.gap_share = 0.5, gap.renamed_twins = true
  }}
}}
"""


def stages_of(name, *overrides, text=None, folder=None):
    if text:
        (folder / "mine.conf").write_text(text)
    return Plan(name, text and folder / "mine.conf", overrides).stages(None)


def test_each_stage_goes_on_from_the_last_and_the_funnel_gets_unseen_rows(
    cli, tiny_config, samples, tmp_path
):
    (tmp_path / "mine.conf").write_text(THREE_STAGES.format(tiny=tiny_config))
    command = ["run", "staged", "--config", tmp_path / "mine.conf", "--out", tmp_path / "run"]
    outcome = cli(*command)
    assert outcome.code == 0, outcome.err
    first, mixed, last = (
        read_manifest(tmp_path / "run" / name) for name in ("pretrain", "adapters", "model")
    )
    assert first.fields["components"] == ["ranker"]
    assert last.fields["components"] == ["ranker", "adapters", "funnel"]
    assert (last.settings["encoder"].depth, last.settings["ranker"].refinements) == (1, 0)
    assert (
        json.loads((tmp_path / "run/adapters/settings.json").read_text())["start_from"] == first.weights_mark
    )

    rows, name = load_examples(samples / "gap-train.tsv"), "sample:gap-train.tsv"
    seen, unseen = divided(rows, 0.5)
    assert seen
    assert set(mixed.trained_on[name]) == set(text_marks(seen))
    assert set(text_marks(unseen)).isdisjoint(mixed.trained_on[name])
    tuned = json.loads((tmp_path / "run/adapters_finetune/settings.json").read_text())
    assert tuned["data"]["gap.train"].startswith(f"{len(unseen)} rows")
    assert "trust the ranker too much" not in outcome.err

    refusal = cli(*command, "--set=stage.adapters.gap.ranker.loss_weight=1").err
    assert "gap.ranker.loss_weight: was 5.0, is now 1.0" in refusal
    assert f"delete {tmp_path / 'run/adapters'} instead" in refusal


def test_a_share_that_leaves_the_funnel_no_row_is_refused_before_any_training(cli, tiny_config, tmp_path):
    outcome = cli(
        "run", "tiny", "--config", tiny_config, "--set=training.gap_share=1", "--out", tmp_path / "run"
    )
    assert (outcome.code, "leaves no row" in outcome.err, (tmp_path / "run").exists()) == (2, True, False)


@pytest.mark.parametrize("change", ["ranker.char_cnn=false", "training.schedule.epochs=30", "seed=3"])
def test_a_change_holds_in_every_stage_whether_it_is_set_or_inherited(change, tmp_path):
    changed = stages_of("base", change)
    assert stages_of("mine", text=f"mine = ${{base}} {{ {change} }}", folder=tmp_path) == changed
    assert list(changed) == list(stages_of("base"))
    assert all(
        own != shipped for own, shipped in zip(changed.values(), stages_of("base").values(), strict=True)
    )
    assert changed["adapters_finetune"].encoder.adapter_layers == (7, 8, 9, 10)


def test_a_change_to_one_stage_wins_there_and_stays_for_the_later_ones(tmp_path):
    changes = ("stage.adapters.training.schedule.epochs=2", "training.schedule.epochs=4")
    inherited = stages_of("mine", text=f"mine = ${{base}} {{ {', '.join(changes)} }}", folder=tmp_path)
    assert inherited == stages_of("base", *changes)
    names = ("pretrain", "adapters", "adapters_finetune")
    assert [inherited[name].training.schedule.epochs for name in names] == [4, 2, 2]


def test_a_stage_of_ours_wins_over_its_own_experiment_but_not_over_the_user(tmp_path):
    assert [own.encoder.overlap for own in stages_of("fast").values()] == [64, 64, 64, 32, 32]
    mine = stages_of("mine", text="mine = ${fast} { encoder.overlap = 100 }", folder=tmp_path)
    assert {own.encoder.overlap for own in mine.values()} == {100}


def test_other_corpora_take_the_place_of_ours_in_every_stage():
    mine = '[{ train = "mine.conll", dev = "", scheme = auto, extra_mentions = "" }]'
    first, *_, second = stages_of("base", f"training.corpora={mine}").values()
    assert [corpus.train for corpus in first.training.corpora] == ["mine.conll"]
    assert [corpus.train for corpus in second.training.corpora][:2] == ["mine.conll", "everyday:train"]


def test_adapting_base_takes_nothing_from_the_stages_that_made_it():
    for stages in (["pretrain"], ["pretrain", "finetune"]):
        own = Plan("base", start_from="base").alone(stages, None)
        assert (own.training.gap_share, own.training.mixed_precision) == (0, False)
        assert (len(own.training.corpora), own.training.schedule.evaluate_every) == (3, 1)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("second_round=other", "second_round is gone. List the experiment's stages"),
        ("first_round=other", "first_round is gone"),
        ("stages=[]", "one or more stages"),
        ("stages=pretrain", "stages must be a list"),
        ("stages=[pretrain, pretrain]", "once each"),
        ('stages=[pretrain, "../up"]', "cannot name a stage's folder"),
        ("stages=[pretrain, model]", "cannot name a stage's folder"),
        ("stages=[finetune]", "needs a model"),
        ("stage.adaptors.seed=2", "there is no stage adaptors"),
        ("stage.adapters.sede=2", "the nearest is seed"),
        ("stage.adapters.seed=-1", "seed must be from 0"),
        ("stage.adapters.system=cnn", "not a setting that a stage can change"),
        ("training.more_corpora=3", "more_corpora must be a list"),
        ("system=cnn", "stages is for the span ranker alone"),
    ],
)
def test_a_wrong_stage_is_refused(setting, message, tmp_path):
    with pytest.raises(SettingError, match=re.escape(message)):
        stages_of("base", setting)
    with pytest.raises(SettingError, match=re.escape(message)):
        stages_of("mine", text=f"mine = ${{base}} {{ {setting} }}", folder=tmp_path)


def test_the_block_for_settings_that_were_not_inherited_is_refused(tmp_path):
    with pytest.raises(InputError, match="not_inherited is gone"):
        stages_of("base", text="not_inherited.base.seed = 2", folder=tmp_path)


def test_fast_is_taught_first_and_then_reads_the_labelled_corpora():
    first, second, *_ = stages_of("fast").values()
    assert {corpus.teacher for corpus in first.training.corpora} == {"base"}
    assert {corpus.teacher for corpus in second.training.corpora} == {""}


@pytest.mark.parametrize("name", shipped_models())
def test_a_shipped_model_has_the_sizes_of_its_recipes_last_stage(name):
    *_, last = stages_of(name).values()
    shipped = read_manifest(name).settings
    assert (shipped["encoder"], shipped["ranker"], shipped["funnel"]) == (
        last.encoder,
        last.ranker,
        last.gap.funnel,
    )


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
