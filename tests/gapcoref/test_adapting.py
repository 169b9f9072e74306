"""What training from a model says of itself, what it keeps, and what its folder gives away."""

import json
import shutil
from collections import Counter
from dataclasses import replace

import pytest

from e2e_coref.settings import Corpus
from gapcoref.data_prep.core.documents import Document
from gapcoref.data_prep.core.gap import TextSpan
from gapcoref.data_prep.formats.reading import read_documents, read_examples
from gapcoref.data_prep.utilities.errors import GapcorefWarning, ModelError
from gapcoref.eval.evaluation import HistoryPoint
from gapcoref.eval.stage_results import DevScore, StageResult
from gapcoref.store.fingerprints import text_marks
from gapcoref.store.manifest import read_manifest
from gapcoref.store.models import copy_model, load_model
from gapcoref.training.data import LoadedCorpus
from gapcoref.training.entity_types import changes, found_by
from gapcoref.training.excerpts import with_long_documents_cropped
from gapcoref.training.folder import StageFolder
from gapcoref.training.gap_rows import training_rows
from gapcoref.training.plan import Plan


@pytest.fixture
def adapt(cli, tiny_config, tiny_model, samples, tmp_path):
    """Trains the tiny model on a file of the user's own, which is the dev set too, so that it can gain."""
    mine = shutil.copy(samples / "dev.conll", tmp_path / "layoffs.conll")

    def run(*more):
        data = ("--train", mine, "--dev", mine, "--out", tmp_path / "run")
        outcome = cli("train", "tiny", "--config", tiny_config, "--from", tiny_model, *data, *more)
        assert (outcome.code, outcome.out) == (0, f"{tmp_path / 'run/model'}\n"), outcome.err
        return outcome.err, StageFolder(tmp_path / "run")

    return run


def replayed(model, *overrides, stopped=None):
    experiment = Plan("base", None, overrides, str(model)).alone(["pretrain", "finetune"], stopped)
    return [corpus.train for corpus in experiment.training.corpora]


def test_a_gain_is_shown_as_evaluate_scores_it_and_the_model_gives_no_text_away(
    cli, adapt, tiny_model, tmp_path
):
    err, stage = adapt("--scheme", "litbank")
    mine, [score] = tmp_path / "layoffs.conll", stage.result().scores
    start, trained = (
        cli("evaluate", mine, "--scheme", "litbank", "--json", "--model", own)
        for own in (tiny_model, stage.path)
    )
    assert [score.before, score.after] == [json.loads(own.out)["conll_f1"] for own in (start, trained)]
    [kept] = [point for point in stage.history() if point.kept]
    assert kept.values["dev/layoffs"] == pytest.approx(score.after, abs=0.5)  # With the threshold tuned.
    assert score.after > score.before
    assert f"{score.before:.2f} {score.after:.2f} +" in " ".join(err.split())
    assert f"Kept: step {kept.step} of " in err
    assert "The default scheme is now litbank" in err and "pass --scheme ontonotes" in err

    manifest = (stage.model / "manifest.json").read_text()
    assert not any(part in manifest for part in ("layoffs", *text_marks(read_documents(mine))))
    assert "trained on 4 of these 4 documents (layoffs.conll)" in trained.err
    assert replayed(stage.path) == [str(mine.resolve())]
    assert replayed(shutil.copytree(stage.model, tmp_path / "shared")) == []
    (stage.path / "own-data.json").write_text("{")
    with pytest.raises(ModelError, match=r"own-data\.json: damaged"):
        load_model(stage.path)


def test_if_nothing_beats_the_start_it_is_kept(adapt, tiny_model):
    err, stage = adapt("--set=training.schedule.learning_rate=0")
    assert "Nothing beat the starting model" in err
    assert read_manifest(stage.path).fields == read_manifest(tiny_model).fields
    assert "layoffs.conll" not in read_manifest(stage.path).trained_on
    assert [point.step for point in stage.curves() if point.kept] == [0]
    assert (
        "Nothing beat" in adapt("--set=training.schedule.learning_rate=0")[0]
    )  # Finished, it says so again.


def test_a_start_of_another_architecture_is_never_kept(adapt):
    err, stage = adapt("--set=training.schedule.epochs=0", "--set=ranker.max_antecedents=500")
    assert (stage.result().kept_start, "Nothing beat" in err) == (False, False)
    assert read_manifest(stage.path).settings["ranker"].max_antecedents == 500


def test_the_kept_points_of_a_runs_curves_are_the_scores_that_it_reports(cli, tiny_config, tmp_path):
    assert cli("run", "tiny", "--config", tiny_config, "--out", tmp_path).code == 0
    scores = json.loads((tmp_path / "scores.json").read_text())
    first, last = StageFolder(tmp_path / "pretrain"), StageFolder(tmp_path / "finetune")
    kept = {point.stage: point.values for point in last.curves() if point.kept}
    assert kept["gap-ranker"]["dev/sample"] == scores["clusters"]["sample:dev.conll"]["conll_f1"] > 0
    for stage, task in (("funnel", "gap_given"), ("gap-ranker", "gap_detected")):
        assert kept[stage]["dev/gap"] == scores[task]["sample:gap-dev.tsv"]["overall"]["f1"]
    # Training scores through the pipeline too, so only the rounding of stored weights sets the two apart.
    [own] = [point.values["dev/sample"] for point in first.history() if point.kept]
    assert own == pytest.approx(first.result().scores[0].after, abs=0.5)


def test_a_curve_begins_at_the_start_and_holds_the_saved_models_score():
    history = [HistoryPoint("ranker", 5, {"dev/a": 61}, kept=True), HistoryPoint("ranker", 9, {"dev/a": 60})]
    result = StageResult((DevScore("a", ("ranker", "dev/a"), 55, 61.5, None),), False, ())
    curve = [(point.step, point.values["dev/a"], point.kept) for point in result.curves(history)]
    assert curve == [(0, 55, False), (5, 61.5, True), (9, 60, False)]


def test_finetuning_replays_the_corpora_of_its_model_unless_others_are_named():
    assert replayed("base_open") == ["ontogum_open:train", "litbank:train", "everyday:train"]
    assert replayed("fast") == ["ontogum:train", "litbank:train", "everyday:train"]
    mine = '[{ train = "mine.conll", dev = "", scheme = auto, extra_mentions = "" }]'
    assert replayed("base_open", f"training.corpora={mine}") == ["mine.conll"]


def test_a_copy_of_an_older_model_loses_the_fingerprints_of_the_users_files(tiny_model, tmp_path):
    old = shutil.copytree(tiny_model, tmp_path / "old")
    fields = read_manifest(old).fields
    (old / "manifest.json").write_text(json.dumps(fields | {"trained_on": {"layoffs.conll": "0123456789"}}))
    copy_model(old, tmp_path / "run/model")
    copy = read_manifest(tmp_path / "run")
    assert (copy.fields["trained_on"], copy.trained_on) == ({}, {"layoffs.conll": ["0123456789"]})


@pytest.mark.parametrize(
    "sentences", [(("She", "ran"),) * 3000, (("She", "ran") * 3000,)], ids=["many", "one"]
)
def test_a_long_document_is_cropped_into_parts_that_hold_all_of_it(sentences):
    book = Document("book", sentences, (tuple((word, word) for word in range(0, 6000, 2)),))
    short = Document("note", (("Hello",),))
    corpus = LoadedCorpus(
        Corpus("mine.conll", "", "auto", ""), "mine", "ontonotes", [book, short], [], {"book": book}
    )
    with pytest.warns(GapcorefWarning, match="book has 6,000 words.* cropped into 3 parts"):
        cropped = with_long_documents_cropped(corpus)
    *parts, last = cropped.train
    assert (sum((part.words for part in parts), ()), last) == (book.words, short)
    assert {part.text_of(span) for part in parts for span in part.clusters[0]} == {"She"}
    assert sum(len(part.clusters[0]) for part in parts) == 3000
    assert list(cropped.extra_mentions.values()) == parts


def test_a_long_gap_row_is_cropped_around_its_question(tiny, tiny_model, samples):
    short, lead = read_examples(samples / "gap-train.tsv")[0], "Rain fell all day. " * 1200
    spans = {key: TextSpan(*(len(lead) + at for at in getattr(short, key))) for key in ("pronoun", "a", "b")}
    with pytest.warns(GapcorefWarning, match=f"long rows are cropped.*{short.id}"):
        [row] = training_rows(
            load_model(tiny_model).ranker, [replace(short, text=lead + short.text, **spans)], tiny().gap
        )
    assert row.question.words < 500
    found = map(row.question.text.document.text_of, (row.question.pronoun, *row.question.candidates))
    assert list(found) == [short.text_of(span) for span in (short.pronoun, short.a, short.b)]


def test_types_of_entity_that_a_model_no_longer_finds_are_named():
    words = ["The", "update", "failed", ",", "so", "Ann", "ran", "it", "again", "before", "she", "left", "."]
    model, texts = load_model("base", precision="int8"), [Document("note", (tuple(words),))] * 3
    before = found_by(model, texts)
    [thing] = before.types.keys() - {"person"}
    assert changes(before, before) == []
    lost, remedy = changes(before, before._replace(types=Counter(person=3)))
    assert (lost.endswith(f"types: {thing} 3 to 0."), "train with --scheme litbank" in remedy) == (True, True)
    model.ranker.default_scheme = "litbank"
    _, again, remedy = changes(before, found_by(model, texts))
    assert (again, remedy.endswith("--scheme ontonotes.")) == (lost, True)
