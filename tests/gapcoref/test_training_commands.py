import json
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

from e2e_coref.weights import get_weights
from gap_head.finetuning import FineTuning, RowEvidence
from gapcoref.data_prep.formats.reading import read_answers, read_documents
from gapcoref.data_prep.formats.writing import write_documents
from gapcoref.store.manifest import read_manifest
from gapcoref.training.folder import StageFolder

from ..promises import observing


def settings(*overrides):
    return [part for override in overrides for part in ("--set", override)]


def test_the_demo_does_the_whole_job_and_a_second_run_trains_nothing(cli, demo):
    folder, first = demo
    assert first.code == 0, first.err
    assert "Device: " in first.err
    assert first.out.rstrip().endswith(str(folder / "report.html"))
    scores = json.loads((folder / "scores.json").read_text())
    assert scores["clusters"]["sample:dev.conll"]["conll_f1"] > 60
    assert scores["gap_given"]["sample:gap-dev.tsv"]["overall"]["f1"] > 60
    assert scores["gap_detected"]["sample:gap-dev.tsv"]["log_loss"] is None
    assert set(observing.interface()["keys of a run"]) <= set(observing.keys_of_a_run(folder))
    assert "Okafor" in (folder / "report.html").read_text()
    assert ("== Stage pretrain" in first.out, "== Stage finetune" in first.out) == (True, True)

    second = cli("run", "demo", "--out", folder)
    assert second.out == first.out
    assert "epoch" in first.err
    assert "epoch" not in second.err


def test_after_kill_9_the_same_command_goes_on_and_changes_are_shown(cli, tiny_config, samples, tmp_path):
    data = shutil.copy(samples / "dev.conll", tmp_path / "mine.conll")
    schedule = settings("training.schedule.epochs=20", "training.schedule.evaluate_every=20")
    command = [
        "train",
        "tiny",
        "--config",
        tiny_config,
        "--train",
        data,
        "--out",
        tmp_path / "run",
        *schedule,
    ]
    often = settings("training.schedule.checkpoint_seconds=0")
    with subprocess.Popen([sys.executable, "-m", "gapcoref", *command, *often]) as process:
        while not (tmp_path / "run/checkpoints/ranker.h5").exists() and process.poll() is None:
            time.sleep(0.02)
        process.kill()
    assert process.returncode == -signal.SIGKILL

    changed = cli(*command, *settings("seed=2"))
    assert changed.code == 2
    assert "seed: was 1, is now 2" in changed.err
    assert "--restart" in changed.err

    resumed = cli(*command)
    assert "resuming from step" in resumed.err
    assert resumed.out.strip() == str(tmp_path / "run/model")

    write_documents(data, read_documents(data)[:2])
    assert 'data.mine.train: was "4 documents' in cli(*command).err
    restarted = cli(*command, "--restart", *settings("training.schedule.epochs=0"))
    assert (restarted.code, "resuming" in restarted.err) == (0, False)


def test_finetuning_answers_every_training_row_out_of_fold(
    cli, tiny_config, tiny_model, tmp_path, monkeypatch
):
    """Notes which rows each ranker and funnel learns from, and holds every later use of them to that.

    A row's gender-swapped twin counts as the row itself.
    """
    learned, uses = {}, Counter()

    def after(owner, name, note):
        method = getattr(owner, name)

        def noted(*arguments):
            result = method(*arguments)
            note(*arguments, result)
            return result

        monkeypatch.setattr(owner, name, noted)

    def ranker_of(job):
        return b"".join(array.tobytes() for array in get_weights(job._ranker.network).values())

    def id_of(row):
        return row.example.id.removesuffix("-swapped")

    def learn(learner, rows):
        learned[learner] = Counter(map(id_of, rows))
        assert set(learned[learner].values()) == {2}

    def use(purpose, rows, *learners):
        for row in rows:
            assert not any(id_of(row) in learned[learner] for learner in learners), purpose
            uses[purpose] += row.example.id.startswith("sample-train")

    after(FineTuning, "_tune_ranker", lambda job, rows, *_: learn(ranker_of(job), rows))
    after(FineTuning, "_train_scorer", lambda job, train, dev, stage, result: learn(result[0], train.rows))
    after(FineTuning, "_read_evidence", lambda job, rows, _: use("evidence", rows, ranker_of(job)))
    after(FineTuning, "_answer", lambda job, funnel, rows, *_: use("detected", rows, ranker_of(job), funnel))
    answers = RowEvidence.answers

    def answer(evidence, funnel, *more):
        if funnel in learned:  # Until then it is in training, and answers the dev rows.
            use("given", evidence.rows, funnel)
        return answers(evidence, funnel, *more)

    monkeypatch.setattr(RowEvidence, "answers", answer)
    more = settings(
        "gap.folds=2", "gap.ranker.schedule.epochs=1", "gap.ranker.replay=0", "gap.swapped_twins=true"
    )
    outcome = cli("finetune", "tiny", "--config", tiny_config, "--from", tiny_model, "--out", tmp_path, *more)
    assert outcome.code == 0, outcome.err
    assert "the model trained on 16 of these 16 rows" in outcome.err
    assert ("funnel, epoch" in outcome.err, "fold-1, epoch" in outcome.err) == (True, False)
    assert uses == {"evidence": 32, "given": 16, "detected": 16}
    for setting in ("given", "detected"):
        assert len({answer.id for answer in read_answers(StageFolder(tmp_path).out_of_fold(setting))}) == 16


def test_the_paper_recipe_runs_on_a_tree_in_the_conll_2012_layout(cli, samples, tmp_path, monkeypatch):
    monkeypatch.setenv("GAPCOREF_HOME", str(tmp_path / "home"))
    assert "gapcoref data ontonotes" in cli("train", "paper", "--out", tmp_path / "run").err

    for split, document in zip(
        ("train", "development", "test"), read_documents(samples / "dev.conll"), strict=False
    ):
        folder = tmp_path / f"conll-2012/v4/data/{split}/data/english/annotations/nw/wsj/00"
        folder.mkdir(parents=True)
        write_documents(
            folder / "wsj_0001.v4_gold_conll", [replace(document, name=f"nw/wsj/00/{split}", source=None)]
        )
    assert cli("data", "ontonotes", tmp_path / "conll-2012").code == 0
    (tmp_path / "glove.txt").write_text("the 0.1 0.2 0.3\nshe 0.3 -0.2 0.1\n")
    (tmp_path / "turian.txt").write_text("the 1 2\nit 2 1\n")
    quick = settings(
        f'ranker.static_vectors=["{tmp_path}/glove.txt", "{tmp_path}/turian.txt"]',
        "encoder.depth=1",
        "encoder.layers=[1]",
        "training.schedule.epochs=1",
        "gap.schedule.epochs=1",
        "gap.train=sample:gap-train.tsv",
        "gap.dev=sample:gap-dev.tsv",
    )
    outcome = cli("run", "paper", "--out", tmp_path / "run", "--test", *quick)
    assert outcome.code == 0, outcome.err
    scores = json.loads((tmp_path / "run/scores.json").read_text())
    assert list(scores["clusters"]) == ["ontonotes:dev", "ontonotes:test"]
    assert read_manifest(tmp_path / "run").fields["settings"]["funnel"]["input"] == "clusters"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["train", "--set", "ranker.lstm_sise=1"], "the nearest is ranker.lstm_size"),
        (["train", "--train", "sample:gap-dev.tsv"], "GAP"),
        (["train", "--dev", "sample:dev.conll"], "--train"),
        (["train", "--set", "seed=20261225060000"], "seed must be from 0 to 4294967295"),
        (["run", "demo", "--set", "gap.train="], "gap.train is empty"),
        (["run", "demo", "--set", "gap.funnel.layer=7"], "gap.funnel.layer must be among"),
        (["train", "--from", "nowhere"], "no such model folder"),
        (["finetune", "--from", "base", "--train", "sample:dev.conll"], "GAP"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(cli, tmp_path, arguments, message):
    outcome = cli(*arguments, "--out", tmp_path / "run")
    assert outcome.code == 2
    assert message in outcome.err
    assert not (tmp_path / "run").exists()


def test_a_setting_that_does_not_fit_is_not_blamed_on_the_model(cli, tiny_config, tiny_model, tmp_path):
    command = ["train", "tiny", "--config", tiny_config, "--from", tiny_model, "--out", tmp_path]
    assert "the settings do not fit the model" in cli(*command, *settings("encoder.layers=[0, 1]")).err


def test_a_folder_of_the_users_own_is_left_alone(cli, tmp_path):
    (tmp_path / "logs").mkdir()
    outcome = cli("train", "demo", "--out", tmp_path, "--restart")
    assert (outcome.code, (tmp_path / "logs").exists()) == (2, True)


@pytest.mark.parametrize("restart", [[], ["--restart"]])
def test_another_programs_settings_file_is_not_taken_for_ours(cli, tmp_path, restart):
    (tmp_path / "settings.json").write_text('{"theme": "dark"}')
    outcome = cli("train", "demo", "--out", tmp_path, *restart)
    assert (outcome.code, "settings.json is not from this command" in outcome.err) == (2, True)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {
        "settings.json": '{"theme": "dark"}'
    }


@pytest.mark.parametrize("out", [".", "model"])
@pytest.mark.parametrize("command", [["run"], ["train"], ["finetune", "--from", "base"]])
def test_a_model_from_elsewhere_is_neither_replaced_nor_shadowed(cli, tiny_model, tmp_path, command, out):
    shutil.copytree(tiny_model, tmp_path / "model")
    outcome = cli(*command, "demo", "--out", tmp_path / out)
    assert (outcome.code, "not from this command" in outcome.err) == (2, True)


@pytest.mark.parametrize("command", ["train", "finetune"])
def test_the_starting_model_is_never_overwritten(cli, tiny_config, tiny_model, tmp_path, command):
    shutil.copytree(tiny_model, tmp_path / "model")
    outcome = cli(
        command, "tiny", "--config", tiny_config, "--from", tmp_path, "--out", tmp_path, "--restart"
    )
    assert (outcome.code, "the model to start from" in outcome.err) == (2, True)


def test_a_later_stage_never_overwrites_the_model_that_a_run_starts_from(
    cli, tiny_config, tiny_model, tmp_path
):
    with StageFolder(tmp_path / "finetune").claimed({"seed": 1}, restart=False):
        start = shutil.copytree(tiny_model, tmp_path / "finetune/model")
    more = settings(f"start_from={start}")
    outcome = cli("run", "tiny", "--config", tiny_config, "--out", tmp_path, "--restart", *more)
    assert (outcome.code, "the model to start from" in outcome.err) == (2, True)
    assert (start / "weights.h5").read_bytes() == (tiny_model / "weights.h5").read_bytes()


@pytest.mark.parametrize(
    "slip",
    [
        "gap.train=typo.tsv",
        'training.corpora=[{train = "typo.conll", dev = "", scheme = auto, extra_mentions = ""}]',
    ],
    ids=["rows", "corpus"],
)
def test_a_restart_that_is_refused_discards_nothing(cli, tmp_path, slip):
    checkpoints = [tmp_path / name / "checkpoints" for name in ("finetune", "parser")]
    for folder in checkpoints:
        with StageFolder(folder.parent).claimed({"seed": 1}, restart=False):
            folder.mkdir()
    trees = Path(__file__).parents[1] / "fixtures" / "tagged.conllu"
    parser = (f"parser.train={trees}", "parser.dev=", "parser.schedule.epochs=1")
    outcome = cli("run", "demo", "--out", tmp_path, "--restart", *settings(*parser, slip))
    assert (outcome.code, "typo" in outcome.err) == (2, True)
    assert all(folder.exists() for folder in checkpoints)


def test_restarting_a_run_discards_the_old_finetuning_at_once(cli, tmp_path):
    with StageFolder(tmp_path / "finetune").claimed({"seed": 1}, restart=False):
        (tmp_path / "finetune/checkpoints").mkdir()
    stopped_in_pretraining = cli(
        "run", "demo", "--out", tmp_path, "--restart", *settings("training.corpora=[]")
    )
    assert (stopped_in_pretraining.code, (tmp_path / "finetune/checkpoints").exists()) == (2, False)


def test_dev_files_of_one_name_each_keep_their_scores(cli, tiny_config, samples, tmp_path):
    other = shutil.copy(samples / "dev.conll", tmp_path)
    corpora = [
        {"train": "sample:dev.conll", "dev": str(dev), "scheme": scheme, "extra_mentions": ""}
        for dev, scheme in ((samples / "dev.conll", "ontonotes"), (other, "litbank"))
    ]
    quick = settings(
        f"training.corpora={json.dumps(corpora)}",
        *(f"{stage}.schedule.epochs=0" for stage in ("training", "gap", "gap.ranker")),
    )
    assert cli("run", "tiny", "--config", tiny_config, "--out", tmp_path / "run", *quick).code == 0
    scores = json.loads((tmp_path / "run/scores.json").read_text())
    assert list(scores["clusters"]) == ["dev.conll", "dev.conll-2"]

    changed = cli(
        "run",
        "tiny",
        "--config",
        tiny_config,
        "--out",
        tmp_path / "run",
        *quick,
        *settings("gap.batch_rows=2"),
    )
    assert f"delete {tmp_path / 'run/finetune'} instead" in changed.err


def test_a_folder_beneath_a_file_is_named(cli, tiny_config, tmp_path):
    (tmp_path / "file").touch()
    outcome = cli("train", "tiny", "--config", tiny_config, "--out", tmp_path / "file" / "run")
    assert (outcome.code, outcome.err) == (
        2,
        f"error: {tmp_path / 'file' / 'run'}: cannot write here: Not a directory\n",
    )
