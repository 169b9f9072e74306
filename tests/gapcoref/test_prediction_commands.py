import json

import pytest

from gapcoref.data_prep.core.documents import Document
from gapcoref.data_prep.formats.reading import read_answers, read_documents
from gapcoref.data_prep.formats.writing import write_documents


@pytest.mark.parametrize(
    ("sample", "output", "flags"),
    [("dev.conll", "out.conll", []), ("gap-dev.tsv", "out.tsv", ["--spans", "detected"])],
)
def test_evaluate_is_predict_and_then_score(cli, samples, tmp_path, sample, output, flags):
    assert cli("predict", samples / sample, "-o", tmp_path / output, *flags).code == 0
    scored = json.loads(cli("score", samples / sample, tmp_path / output, "--json").out)
    assert json.loads(cli("evaluate", samples / sample, "--json", *flags).out) == scored
    assert (scored.get("conll_f1") or scored["overall"]["f1"]) > 55


def test_unlabelled_rows_get_kaggle_probabilities_but_no_score(cli, tmp_path):
    rows = tmp_path / "rows.csv"
    rows.write_text("ID,Text,Pronoun,A,B\nx,Anna thanked Peter because he had helped.,he,Anna,Peter\n")
    assert cli("predict", rows, "-o", tmp_path / "out.csv").code == 0
    [answer] = read_answers(tmp_path / "out.csv")
    assert (answer.id, answer.labels) == ("x", (False, True))
    assert sum(answer.probabilities) == pytest.approx(1, abs=1e-4)
    assert "no labels" in cli("evaluate", rows).err


def test_the_scheme_decides_on_singletons_and_an_empty_document_passes(cli, tmp_path):
    words = ("The", "old", "sailor", "told", "Mary", "that", "he", "was", "tired", ".")
    write_documents(tmp_path / "in.jsonl", [Document("empty", ()), Document("sea", (words,))])
    found = {}
    for scheme in ("ontonotes", "litbank"):
        assert (
            cli("predict", tmp_path / "in.jsonl", "-o", tmp_path / "out.jsonl", "--scheme", scheme).code == 0
        )
        found[scheme] = [document.clusters for document in read_documents(tmp_path / "out.jsonl")]
    assert found["ontonotes"] == [(), (((0, 2), (6, 6)),)]
    assert found["litbank"] == [(), (((0, 2), (6, 6)), ((4, 4),))]


def test_evaluate_warns_of_text_that_the_model_trained_on(cli, samples, tiny_model):
    seen, unseen = (
        cli("evaluate", samples / f"gap-{s}.tsv", "--model", tiny_model) for s in ("train", "dev")
    )
    assert "the model trained on 16 of these 16 rows" in seen.err
    assert "trained on" not in unseen.err


@pytest.mark.parametrize(
    ("sample", "output", "flags", "message"),
    [
        ("gap-dev.tsv", "out.conll", [], ".tsv"),
        ("gap-dev.tsv", "out.csv", ["--spans", "detected"], "no probabilities"),
        ("gap-dev.tsv", "out.tsv", ["--scheme", "litbank"], "--scheme is for documents"),
        ("dev.conll", "out.conll", ["--spans", "given"], "--spans given is for GAP"),
        (
            "dev.conll",
            "out.conll",
            ["--model", "bsae"],
            "the shipped models are base, base_open, fast, large",
        ),
    ],
)
def test_flags_that_do_not_fit_are_refused(cli, samples, tmp_path, sample, output, flags, message):
    outcome = cli("predict", samples / sample, "-o", tmp_path / output, *flags)
    assert outcome.code == 2
    assert message in outcome.err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("command", ["score", "errors", "evaluate"])
def test_a_report_never_replaces_the_key(cli, samples, tmp_path, command):
    key, original = tmp_path / "key.conll", (samples / "dev.conll").read_bytes()
    key.write_bytes(original)
    outcome = cli(command, key, *[key] * (command != "evaluate"), "--html", key)
    assert (outcome.code, "not a report" in outcome.err, key.read_bytes()) == (2, True, original)


def test_a_report_that_cannot_be_written_is_refused_before_predicting(cli, samples, tmp_path):
    outcome = cli("evaluate", samples / "dev.conll", "--html", tmp_path)
    assert (outcome.code, "this is a folder" in outcome.err, "Evaluating" in outcome.err) == (2, True, False)


@pytest.mark.parametrize(
    ("sample", "flags", "message"),
    [
        ("gap-dev.tsv", ["--group-by", "topic"], "no column 'topic'"),
        ("gap-dev.tsv", ["--per-document"], "is for clusters"),
        ("gap-dev.tsv", ["--drop-singletons"], "--drop-singletons is for clusters"),
        ("dev.conll", ["--group-by", "genre"], "is for GAP rows"),
    ],
)
def test_an_option_of_scoring_that_does_not_fit_is_refused_before_predicting(
    cli, samples, sample, flags, message
):
    outcome = cli("evaluate", samples / sample, *flags)
    assert (outcome.code, message in outcome.err, "Evaluating" in outcome.err) == (2, True, False)
