import pytest

import gapcoref
from gapcoref.data_prep.corpora.download import converted_folder, features_folder
from gapcoref.store.models import load_model


def precision_of(model):
    return model.ranker.reader.encoder.precision


def test_the_argument_comes_before_the_variable_and_that_before_the_device(tiny_model, monkeypatch):
    monkeypatch.delenv("GAPCOREF_PRECISION", raising=False)
    for has_gpu, expected in ((False, "int8"), (True, "float32")):
        monkeypatch.setattr("e2e_coref.encoder.session.has_gpu", lambda has_gpu=has_gpu: has_gpu)
        assert gapcoref.load(tiny_model).precision == expected
    monkeypatch.setenv("GAPCOREF_PRECISION", "int8")
    assert gapcoref.load(tiny_model).precision == "int8"
    assert gapcoref.load(tiny_model, precision="float32").precision == "float32"


def test_scoring_is_in_int8_only_if_asked_and_training_never(cli, tiny_model, tmp_path, monkeypatch):
    monkeypatch.delenv("GAPCOREF_PRECISION", raising=False)
    assert precision_of(load_model(tiny_model)) == "float32"
    monkeypatch.setenv("GAPCOREF_PRECISION", "int8")
    assert precision_of(load_model(tiny_model)) == "int8"
    quickly = ("--set", "training.schedule.epochs=1", "--out", tmp_path / "run")
    monkeypatch.setenv("GAPCOREF_HOME", str(tmp_path))
    assert cli("train", "demo", "--from", tiny_model, *quickly).code == 0
    exact = load_model(tiny_model, precision="float32", cache=True).ranker.reader.encoder
    assert list(features_folder().iterdir()) == [exact.cache.folder]


def test_an_unknown_precision_is_named(cli, tiny_model, samples, monkeypatch):
    with pytest.raises(gapcoref.InputError, match="precision must be int8 or float32, not 'half'"):
        gapcoref.load(tiny_model, precision="half")
    monkeypatch.setenv("GAPCOREF_PRECISION", "fp32")
    for command in (("resolve", "She left."), ("evaluate", samples / "gap-dev.tsv")):
        code, _, err = cli(*command, "--model", tiny_model)
        assert code == 2
        assert err.endswith("error: GAPCOREF_PRECISION must be int8 or float32, not 'fp32'\n")


def test_the_converted_encoder_is_listed_and_cleared(cli, tiny_model, tmp_path, monkeypatch):
    monkeypatch.setenv("GAPCOREF_HOME", str(tmp_path))
    resolver = gapcoref.load(tiny_model, precision="int8")
    question = ("Mary met John before he left.", "he", ["Mary", "John"])
    before = resolver.choose(*question)
    folders, listed = list(converted_folder().iterdir()), cli("cache", "info").out
    assert len(folders) == 2  # The model's encoder, and that of the tagger which it borrows.
    cli("cache", "clear")
    for folder in folders:
        assert f"MB  int8      {folder}\n" in listed
        assert not folder.exists()
    assert resolver.choose(*question) == before
