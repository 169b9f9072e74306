import json
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import pytest

from e2e_coref.encoder.encoder import Encoder
from e2e_coref.training.adapted_layers import AdaptedLayers
from e2e_coref.training.trainer import Trainer
from e2e_coref.weights import get_weights
from gapcoref.data_prep.core.gap import GapExample, TextSpan
from gapcoref.data_prep.text.tokenising import tokenise
from gapcoref.data_prep.utilities.errors import SettingError
from gapcoref.store.models import load_model

TEXTS = (
    "Mary told Jane that she had won the Zugzwang prize, and her brother said that he didn't know it. " * 3,
    "Rain.",
    "He left.",
)
FORMAT_2 = Path(__file__).parents[1] / "fixtures" / "model-v2"
ADAPTERS = ("--set", "encoder.adapter_layers=[2]", "--set", "encoder.adapter_rank=2")


def adapted(settings, seed=0, **options):
    random, new = np.random.default_rng(seed), get_weights(Encoder(settings).adapters)
    arrays = {name: random.normal(0, 0.05, array.shape) for name, array in new.items()}
    return Encoder(settings, adapters=arrays, **options)


def prepared(encoder):
    return [encoder.prepare(tokenise(text).document) for text in TEXTS]


@pytest.fixture(scope="module")
def settings(tiny):
    small = replace(tiny().encoder, depth=3, layers=(2, 0, 1), window=32, overlap=8)
    return replace(small, adapter_layers=(2, 3), adapter_rank=2)


@pytest.mark.parametrize("layers", [(2, 3), (1,)])
def test_what_trains_is_what_is_merged(settings, layers):
    merged = adapted(replace(settings, adapter_layers=layers))
    expected, plain = merged.encode(prepared(merged)), Encoder(settings).encode(prepared(merged))
    assert np.abs(expected[0].vectors - plain[0].vectors).mean() > 0.02
    learning = AdaptedLayers(merged, precision="float32")
    for found, wanted in zip(learning.encode(prepared(merged)), expected, strict=True):
        np.testing.assert_allclose(found.vectors, wanted.vectors, rtol=0.01, atol=0.01)
        np.testing.assert_allclose(found.attention, wanted.attention, rtol=0.02, atol=1e-4)


def test_bfloat16_changes_the_features_only_by_rounding(settings, monkeypatch):
    monkeypatch.setattr("e2e_coref.training.adapted_layers.has_bfloat16", lambda: True)
    encoder = adapted(settings)
    [exact], [rounded] = (
        AdaptedLayers(encoder, bfloat16=on).encode(prepared(encoder)[:1]) for on in (False, True)
    )
    assert 0 < np.abs(exact.vectors - rounded.vectors).mean() < 0.005
    np.testing.assert_allclose(rounded.attention, exact.attention, atol=0.06)


def test_a_crop_reads_only_its_own_windows_and_gets_the_same_features(settings):
    learning = AdaptedLayers(encoder := adapted(settings))
    text, words = prepared(encoder)[0], slice(30, 45)
    pronouns = (words.start <= text.pronouns) & (text.pronouns < words.stop)
    [below], [whole] = learning.frozen.encode([text]), learning.encode([text])
    windows = learning.windows([text], [words])
    vectors, attention = learning.complete(below.vectors[words], below.attention[pronouns], windows)
    assert len(windows.states) < len(below.states) and pronouns.sum() > 1
    np.testing.assert_allclose(vectors, whole.vectors[words], rtol=0.002, atol=0.002)
    np.testing.assert_allclose(attention, whole.attention[pronouns], rtol=0.002, atol=1e-5)


def test_other_adapters_get_another_feature_cache_and_int8_encoder(settings):
    one, other = (adapted(settings, seed, cache=True) for seed in (0, 1))
    assert one.cache.folder != other.cache.folder
    for seed, encoder in enumerate((one, other)):
        [exact], [rounded] = (
            each.encode(prepared(each)[:1]) for each in (encoder, adapted(settings, seed, precision="int8"))
        )
        assert np.abs(exact.vectors - rounded.vectors).mean() < 0.01


@pytest.mark.parametrize("layers", [(), (4,), (2, 2)])
def test_wrong_layers_are_named(settings, layers):
    with pytest.raises(SettingError, match=r"encoder\.adapter_layers must name layers up to"):
        replace(settings, adapter_layers=layers)


def adapters_in(folder):
    with h5py.File(folder / "weights.h5") as weights:
        return np.concatenate(
            [array[()].ravel() for name, array in weights["adapters"].items() if "up" in name]
        )


@pytest.fixture
def stage(cli, tmp_path):
    def run(command, start, out, *settings):
        schedules = ("training.schedule", "gap.schedule", "gap.ranker.schedule")
        quickly = [f"--set={key}.epochs=1" for key in schedules]
        return cli(command, "demo", "--from", start, "--out", tmp_path / out, *quickly, *settings)

    return run


def test_adapters_are_added_to_a_model_and_a_stopped_run_resumes(stage, tiny_model, tmp_path, monkeypatch):
    settings, learn = (*ADAPTERS, "--set=training.schedule.checkpoint_seconds=0"), Trainer._learn

    def stop_at_the_second_step(trainer, *arguments, **options):
        if trainer._progress.step == 1:
            raise KeyboardInterrupt
        learn(trainer, *arguments, **options)

    assert stage("train", tiny_model, "whole", *settings).code == 0
    with monkeypatch.context() as patch:
        patch.setattr(Trainer, "_learn", stop_at_the_second_step)
        assert stage("train", tiny_model, "stopped", *settings).code
    assert "from step 1" in stage("train", tiny_model, "stopped", *settings).err
    trained = adapters_in(tmp_path / "whole/model")
    assert np.count_nonzero(trained) > 0.9 * trained.size
    np.testing.assert_allclose(adapters_in(tmp_path / "stopped/model"), trained, atol=1e-5)


def test_finetuning_leaves_adapters_or_tunes_them_but_never_drops_them(stage, tmp_path):
    no_dev = '--set=gap.dev=""'  # With one, the start is kept unless it is beaten.
    assert stage("finetune", FORMAT_2, "left", no_dev).code == 0
    assert np.array_equal(adapters_in(tmp_path / "left/model"), adapters_in(FORMAT_2))
    learning = "--set=gap.ranker.adapter_learning_rate=0.005"
    assert stage("finetune", FORMAT_2, "tuned", no_dev, learning).code == 0
    assert 0.5 < np.corrcoef(adapters_in(tmp_path / "tuned/model"), adapters_in(FORMAT_2))[0, 1] < 0.9999
    dropped = stage("train", FORMAT_2, "dropped", "--set=encoder.adapter_rank=0")
    assert dropped.code == 2 and "has adapters, whose layers and rank cannot change" in dropped.err


def test_format_version_2_opens_and_gives_the_answers_that_it_always_gave():
    """The folder must open in every later release, so never write it again."""
    assert json.loads((FORMAT_2 / "manifest.json").read_text())["format_version"] == 2
    row = GapExample("1", TEXTS[0][:96], TextSpan(20, 23), TextSpan(0, 4), TextSpan(10, 14), None)
    [answer] = load_model(FORMAT_2, precision="float32").answer([row], "given")
    assert answer.probabilities[:2] == pytest.approx((0.3711, 0.3372), abs=2e-4)
