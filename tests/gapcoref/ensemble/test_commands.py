import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from e2e_coref.training.trainer import Trainer
from gapcoref.data_prep.core.gap import TextSpan
from gapcoref.data_prep.formats.reading import read_answers, read_examples
from gapcoref.eval.evaluation import Vote
from gapcoref.store.manifest import read_any_manifest
from gapcoref.store.models import load_any_model
from gapcoref.training import run as job
from gapcoref.training.plan import Plan

pytest.importorskip("en_core_web_sm", reason="needs spaCy's en_core_web_sm")

CONFIG = Path(__file__).parents[2] / "fixtures" / "tiny-ensemble.conf"
DEV = "sample:gap-dev.tsv"


def tiny(*overrides):
    return ["tiny", "--config", CONFIG, *(part for override in overrides for part in ("--set", override))]


def fields(folder):
    return read_any_manifest(folder).fields


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    out = tmp_path_factory.mktemp("ensemble")
    job.run(Plan("tiny", CONFIG).stages(None), out, name="tiny", test=False, restart=False)
    return out


@pytest.fixture
def rows(samples):
    return samples / "gap-dev.tsv"


def test_the_job_scores_every_system_and_keeps_the_settings_apart(run):
    scores = json.loads((run / "scores.json").read_text())
    rules = [f"{DEV} random", f"{DEV} parallelism"]
    assert list(scores["gap_given"]) == [DEV, f"{DEV} attention_rnn", f"{DEV} cnn", f"{DEV} awd_lstm", *rules]
    assert list(scores["gap_detected"]) == rules
    assert all(0 < own["log_loss"] < 2 for task in scores.values() for own in task.values())
    assert "awd_lstm-pretraining" in (run / "report.html").read_text()


def test_the_ensembles_explanation_holds_the_votes_that_make_its_answer(run, rows):
    model, examples = load_any_model(run), read_examples(rows)[:2]
    answers, explanations = model.explain(examples, "given")
    assert answers == model.answer(examples, "given")
    votes = explanations[examples[1].id].votes
    assert [vote.member for vote in votes] == ["attention_rnn", "cnn", "awd_lstm"]
    assert sum(vote.weight * np.array(vote.probabilities) for vote in votes) == pytest.approx(
        answers[1].probabilities
    )
    assert '"members":[{"name":"attention_rnn"' in (run / "report.html").read_text()


def test_a_funnel_among_the_members_brings_its_evidence(run, rows, tiny_model):
    model, examples, funnel = load_any_model(run), read_examples(rows)[:1], load_any_model(tiny_model)
    model = replace(model, funnel=funnel, weights=model.weights | {"funnel": 1.0})
    [answer], alone = funnel.explain(examples, "given")
    [together] = model.explain(examples, "given").explanations.values()
    assert together.evidence == alone[answer.id].evidence is not None
    assert together.votes[-1] == Vote("funnel", 0.5, answer.probabilities)


def test_a_members_folder_is_a_model_like_any_other(cli, run, rows, tmp_path):
    scores = json.loads((run / "scores.json").read_text())
    for system, spans in (("cnn", "given"), ("parallelism", "detected")):
        flags = ("--model", run / system, "--spans", spans)
        evaluated = json.loads(cli("evaluate", rows, *flags, "--json").out)
        assert evaluated["log_loss"] == pytest.approx(scores[f"gap_{spans}"][f"{DEV} {system}"]["log_loss"])
        assert cli("predict", rows, *flags, "-o", tmp_path / f"{system}.tsv").code == 0
        assert len(read_answers(tmp_path / f"{system}.tsv")) == 12
    assert cli("errors", rows, tmp_path / "cnn.tsv").code == 0
    assert "parallelism" in cli("compare", rows, tmp_path / "cnn.tsv", tmp_path / "parallelism.tsv").out
    assert "swap" in json.loads(cli("bias", rows, "--model", run / "parallelism", "--json").out)


def test_the_ensemble_averages_and_a_rows_answer_is_its_own(run, rows):
    model, examples = load_any_model(run), read_examples(rows)
    found = model.distributions(examples)
    expected = 0.3 * found["attention_rnn"] + 0.3 * found["cnn"] + 0.4 * found["awd_lstm"]
    first = examples[0]
    odd = replace(first, text=f"{first.text} {'Far ' * 300}\ud800 Zoë", b=TextSpan(0, 3))
    answers = model.answer([replace(first, a=first.b, b=first.a), odd, examples[5]], "given")
    np.testing.assert_allclose(answers[0].probabilities, expected[0, [1, 0, 2]], atol=1e-3)
    assert sum(answers[1].probabilities) == pytest.approx(1)
    np.testing.assert_allclose(answers[2].probabilities, expected[5], atol=1e-3)


def test_what_such_a_model_cannot_do_is_one_clear_error(cli, run, rows, samples, tmp_path):
    for arguments, message in (
        (("resolve", "Mary left.", "--model", run), "the ensemble model only answers GAP rows"),
        (("evaluate", samples / "dev.conll", "--model", run / "random"), "only answers GAP rows"),
        (("predict", rows, "-o", tmp_path / "x.tsv", "--model", run, "--spans", "detected"), "reads A and B"),
        (("bias", rows, "--model", run / "cnn", "--spans", "detected"), "reads A and B"),
        (("train", "--from", run), "use `gapcoref finetune`"),
        (("finetune", "base"), "--from"),
        (("finetune", *tiny(), "--from", run / "cnn", "--out", run), "the model to start from"),
        (("finetune", *tiny("ensemble.weights=[]", "gap.dev=")), "needs dev rows"),
        (("finetune", *tiny("ensemble.awd_lstm.training.optimiser=nt_asgd", "gap.dev=")), "needs dev rows"),
        (("run", *tiny("ensemble.members=[cnn]")), "one weight for each"),
        (("run", *tiny("ensemble.inputs.layer=8"), "--out", tmp_path), "among encoder.layers"),
        (("run", *tiny("ensemble.cnn.filters=5"), "--out", run), f"delete {run / 'cnn'} instead"),
    ):
        outcome = cli(*arguments)
        assert (outcome.code, outcome.err.count("error:")) == (2, 1), arguments
        assert message in outcome.err


@pytest.mark.parametrize(
    ("system", "damage", "message"),
    [
        ("random", {"tuned": {"probabilities": {"given": [1]}}}, "damaged"),
        ("random", {"system": "oracle"}, "Upgrade"),
        ("cnn", {"tuned": {"weights": {}}}, "damaged"),
        ("cnn", {"tuned": {"weights": {"cnn": 1}}}, "lacks 'calibration'"),
        ("cnn", {"weights_sha256": "0"}, "checksum"),
    ],
)
def test_a_damaged_folder_is_named(cli, run, rows, tmp_path, system, damage, message):
    folder = shutil.copytree(run / system / "model", tmp_path / "model")
    (folder / "manifest.json").write_text(json.dumps(fields(folder) | damage))
    outcome = cli("evaluate", rows, "--model", folder)
    assert outcome.code == 2
    assert message in outcome.err


def test_a_second_run_trains_nothing_and_may_add_the_funnel(cli, run, tiny_model, tmp_path):
    out = shutil.copytree(run, tmp_path / "run")
    changes = ("ensemble.members=[cnn, funnel]", "ensemble.weights=[]", f"start_from={tiny_model}")
    outcome = cli("run", *tiny(*changes), "--out", out)
    assert outcome.code == 0, outcome.err
    assert "epoch" not in outcome.err
    assert f"funnel on {DEV}" in outcome.out
    weights = fields(out)["tuned"]["weights"]
    assert (list(weights), sum(weights.values())) == (["cnn", "funnel"], pytest.approx(1))


def test_an_interrupted_awd_lstm_ends_with_the_same_weights(cli, run, tmp_path, monkeypatch):
    def interrupt_after_pretraining(trainer, train=Trainer.train):
        train(trainer)
        raise KeyboardInterrupt

    command = ("finetune", *tiny("system=awd_lstm"), "--out", tmp_path)
    with monkeypatch.context() as patched:
        patched.setattr(Trainer, "train", interrupt_after_pretraining)
        assert cli(*command).code == 130
    assert "pretraining, epoch" not in cli(*command).err
    assert fields(tmp_path)["weights_sha256"] == fields(run / "awd_lstm")["weights_sha256"]


def test_a_network_learns_on_a_vector_file_is_exported_and_trains_on(cli, samples, tmp_path):
    vectors, train = tmp_path / "glove.txt", samples / "gap-train.tsv"
    vectors.write_text("the 0.1 0.2 0.3\nshe 0.3 -0.2 0.1\n")
    settings = (f"ensemble.inputs.static_vectors={vectors}", "ensemble.cnn.training.schedule.epochs=25")
    assert (
        cli("finetune", "cnn", "--train", train, "--out", tmp_path / "first", *tiny(*settings)[3:]).code == 0
    )
    assert cli("model", "export", tmp_path / "first", tmp_path / "exported").code == 0
    vectors.unlink()
    fitted = cli("evaluate", train, "--model", tmp_path / "exported", "--json")
    assert json.loads(fitted.out)["log_loss"] < 0.3
    assert fields(tmp_path / "exported")["trained_on"] == {}
    assert len(read_any_manifest(tmp_path / "first").trained_on["gap-train.tsv"]) == 16

    again = ("--from", tmp_path / "exported", "--set", "ensemble.cnn.training.schedule.epochs=0")
    assert cli("finetune", *again, "--train", train, "--out", tmp_path / "second").code == 0
    assert fields(tmp_path / "second")["weights_sha256"] == fields(tmp_path / "first")["weights_sha256"]


def test_format_version_1_opens_and_gives_the_answers_that_it_always_gave(rows):
    """The folder must open in every later release, so never write it again."""
    [answer] = load_any_model(CONFIG.parent / "ensemble-v1").answer(read_examples(rows)[:1], "given")
    assert answer.probabilities == pytest.approx((0.1872, 0.4945, 0.3183), abs=2e-3)
