import pytest

import gapcoref
from gapcoref.data_prep.corpora.download import corpus_folder, features_folder


def test_an_exported_model_needs_neither_network_nor_cache(cli, tiny_model, tmp_path, monkeypatch):
    folder, question = tmp_path / "exported", ("Mary met John before he left.", "he", ["Mary", "John"])
    expected = gapcoref.load(tiny_model, precision="float32").choose(*question)
    assert cli("model", "export", tiny_model, folder) == (0, f"{folder}\n", "")
    files = {path: path.stat().st_mtime_ns for path in folder.rglob("*")}
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "empty"))
    monkeypatch.setattr("socket.getaddrinfo", lambda *_, **__: pytest.fail("it used the network"))
    assert gapcoref.load(folder, precision="float32").choose(*question) == expected
    assert {path: path.stat().st_mtime_ns for path in folder.rglob("*")} == files


def test_clearing_deletes_only_what_can_be_made_again(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("GAPCOREF_HOME", str(tmp_path))
    assert cli("cache", "clear").out == "Freed 0.0 MB.\n"
    features, mine = features_folder() / "encoder-0123456789ab", features_folder() / "mine"
    folders = [features, corpus_folder("gap"), corpus_folder("ontonotes"), mine]
    for folder in folders:
        folder.mkdir(parents=True)
        (folder / "file").write_bytes(bytes(300_000))

    assert f"0.3 MB  features  {features}\n" in cli("cache", "info").out
    assert cli("cache", "clear").out == "Freed 0.3 MB.\n"
    assert [folder.exists() for folder in folders] == [False, True, True, True]
    cli("cache", "clear", "--corpora")
    assert [folder.exists() for folder in folders] == [False, False, True, True]
