"""A stopped run resumes from its checkpoint, even once an upgrade has replaced its shipped model."""

import json
import shutil
from pathlib import Path

import pytest

from gapcoref import GapcorefWarning
from gapcoref.store import upgrades
from gapcoref.store.manifest import read_manifest
from gapcoref.training.plan import Plan

from . import observing as see

ADAPTING, TAUGHT = see.training("adapting"), see.training("taught")
TUNING = ["finetune", *ADAPTING[1:]]
EARLIER = "was begun from an earlier base"


@pytest.fixture(autouse=True)
def models(ship, unpack):
    """`deeper/run/model` has one more layer than the `base` that ships here, and its adapters on that."""
    see.copy_training_data()
    unpack("0.2.0", "stopped-training", "deeper")


def recorded_losses(release):
    return json.loads((see.FIXTURES / f"release-{release}/stopped-training.json").read_text())["losses"]


def stop(cli, command, steps=1):
    with see.stopping_training(steps):
        code, _, err = cli(*command)
    assert code == 130, err
    return err


def finish(cli, command):
    code, _, err = cli(*command)
    assert code == 0, err
    return err


def test_a_run_of_the_first_release_ends_as_it_would_have(cli, unpack):
    unpack("0.1.0", "stopped-training")
    assert "resuming from step 3" in finish(cli, see.training("small"))
    assert see.losses(Path("run")) == pytest.approx(recorded_losses("0.1.0"), rel=0.002)


def test_a_released_run_from_base_ends_as_it_would_have(cli, unpack, monkeypatch):
    unpack("0.2.0", "stopped-training")
    mark = json.loads(Path("run/settings.json").read_text())["start_from"]
    assert "start_from: was" in cli(*ADAPTING).err  # As yet it is a model of the user's own.
    monkeypatch.setitem(upgrades._UNNAMED, mark, "base")
    assert "start_from: was" in cli(*ADAPTING, "--from", "fast").err

    err = finish(cli, ADAPTING)
    assert (EARLIER in err, "resuming from step 3" in err) == (True, True)
    assert see.losses(Path("run")) == pytest.approx(recorded_losses("0.2.0"), rel=0.02)
    model = read_manifest("run")
    assert (model.settings["encoder"].depth, model.settings["encoder"].adapter_layers) == (3, (3,))
    assert ("funnel" in model.settings, set(model.side_heads)) == (True, {"tagger", "speakers"})
    assert "already finished" in finish(cli, ADAPTING)


@pytest.mark.parametrize("command", [ADAPTING, TUNING], ids=["train", "finetune"])
def test_an_upgrade_changes_nothing_in_a_run_from_base(cli, ship, command):
    stop(cli, command)
    shutil.copytree("run", "undisturbed")
    assert EARLIER not in finish(cli, [*command, "--out", "undisturbed"])
    ship("deeper/run/model")
    assert EARLIER in stop(cli, command)
    assert EARLIER in finish(cli, command)
    assert read_manifest("run").fields == read_manifest("undisturbed").fields
    assert not Path("run/.start").exists()


def test_without_a_copy_or_a_saved_model_the_checkpoint_alone_serves(cli, ship):
    """As releases up to 0.2.0 left a run before its first evaluation."""
    stop(cli, ADAPTING)
    shutil.copytree("run", "undisturbed")
    finish(cli, [*ADAPTING, "--out", "undisturbed"])
    shutil.rmtree("run/.start")
    ship("deeper/run/model")
    err = finish(cli, ADAPTING)
    assert ("resuming from step 1" in err, "no funnel" in err) == (True, True)
    assert see.losses(Path("run")) == pytest.approx(see.losses(Path("undisturbed")), rel=1e-4)
    assert read_manifest("run").settings["encoder"].depth == 2


@pytest.mark.parametrize(
    "command", [TUNING, [*ADAPTING, "--set=training.adapter_learning_rate=0"]], ids=["finetune", "train"]
)
def test_a_checkpoint_that_needs_the_earlier_weights_waits_for_them(cli, ship, command):
    stop(cli, command)
    Path("run/.start").rename("earlier")
    ship("deeper/run/model")
    code, _, err = cli(*command)
    assert (code, "Name its folder with --from" in err) == (2, True)
    assert "resuming from step 1" in finish(cli, [*command, "--from", "earlier"])


def test_a_restart_takes_the_newer_model(cli, ship):
    stop(cli, ADAPTING)
    ship("deeper/run/model")
    assert EARLIER not in stop(cli, [*ADAPTING, "--restart"])
    assert read_manifest("run/.start").weights_mark == read_manifest("base").weights_mark
    assert json.loads(Path("run/settings.json").read_text())["encoder"]["depth"] == 3


def test_a_newer_teacher_takes_over(cli, ship):
    stop(cli, TAUGHT)
    ship("deeper/run/model")
    assert "seed: was" in cli(*TAUGHT, "--set=seed=2").err
    err = finish(cli, TAUGHT)
    assert ("resuming from step 1" in err, "labels from the newer base" in err) == (True, True)


def test_the_users_own_folder_is_refused_once_it_changes(cli):
    command = [*ADAPTING, "--from", "small/model"]
    stop(cli, command)
    shutil.copytree("deeper/run/model", "small/model", dirs_exist_ok=True)
    code, _, err = cli(*command)
    assert (code, "start_from: was" in err, Path("run/checkpoints/ranker.h5").exists()) == (2, True, True)


def test_a_released_run_keeps_its_stages_and_their_settings_under_a_newer_recipe(cli, unpack):
    unpack("0.1.0", "stopped-training", "earlier")
    Path("earlier/run").rename(Path("earlier/pretrain"))
    Path("newer.conf").write_text(
        f'include "{Path(see.CONFIG).absolute()}"\nnewer = ${{small}} {{ stages = [pretrain] }}'
    )
    newer = ["run", "newer", "--config", "newer.conf", "--out", "earlier"]
    assert "resuming from step 3" in stop(cli, [*newer, "--set=training.schedule.checkpoint_seconds=0"])

    with pytest.warns(GapcorefWarning, match="keeps the settings that it had"):
        first, *_, last = Plan("large").stages(Path("earlier")).values()
    begun = json.loads(Path("earlier/pretrain/settings.json").read_text())
    assert (first.encoder.depth, first.ranker.lstm_size) == (
        begun["encoder"]["depth"],
        begun["ranker"]["lstm_size"],
    )
    assert first.training.schedule.epochs == begun["training"]["schedule"]["epochs"]
    assert last.training.schedule.epochs == 2
    assert "seed: was" in cli(*newer, "--set=seed=2").err


def test_a_released_second_round_is_taken_up_in_the_stage_that_replaced_it(unpack):
    unpack("0.1.0", "stopped-training", "earlier")
    for stage in ("pretrain", "finetune", "second-round/pretrain"):
        shutil.copytree("earlier/run", f"out/{stage}")
    with pytest.warns(GapcorefWarning, match="earlier release"):
        stages = Plan("fast").stages(Path("out"))
    assert list(stages)[:4] == ["pretrain", "finetune", "adapters", "adapters_finetune"]
    assert Path("out/adapters/checkpoints/ranker.h5").exists()


@pytest.mark.parametrize(("begun", "added"), [(3, ["more_adapters"]), (4, [])])
def test_no_newer_stage_comes_before_one_that_a_release_began(unpack, begun, added):
    unpack("0.1.0", "stopped-training", "earlier")
    for stage in ("pretrain", "finetune", "second-round/pretrain", "second-round/finetune")[:begun]:
        shutil.copytree("earlier/run", f"out/{stage}")
    with pytest.warns(GapcorefWarning, match="earlier release"):
        stages = Plan("base").stages(Path("out"))
    assert list(stages) == ["pretrain", "finetune", "adapters", *added, "adapters_finetune"]


def test_a_released_speaker_head_keeps_its_settings_under_a_newer_recipe():
    Path("out/speakers/checkpoints").mkdir(parents=True)
    begun = {
        "format_version": 1,
        "seed": 1,
        "speakers": {"network": {"word_size": 32}, "batch_quotations": 16},
    }
    Path("out/speakers/settings.json").write_text(json.dumps(begun))
    with pytest.warns(GapcorefWarning, match="keeps the settings that it had"):
        *_, last = Plan("base").stages(Path("out")).values()
    own = last.speakers
    assert (own.network.exchanges, own.novels.train, own.batch_quotations) == (False, "", 16)
