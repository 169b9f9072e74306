"""What release 0.1.0 saved still opens: model folders, stopped work and pickled results."""

import gzip
import json
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import h5py
import pytest

import gapcoref

from . import observing as see
from .observing import RELEASE, differences

FOLDERS, PICKLES = see.recorded("folders"), see.recorded("pickles")
RELEASED_MANIFESTS = {
    "base": "27,574 bytes, checksum 7698ba13f4836a84",
    "base_open": "26,557 bytes, checksum 48829f2fbb7061cf",
    "fast": "27,546 bytes, checksum c99f0a251dc2da1b",
    "large": "27,578 bytes, checksum a6b83f8094b67010",
}
needs_a_parser = pytest.mark.skipif(not find_spec("en_core_web_sm"), reason="needs spaCy's English pipeline")


@pytest.mark.parametrize("name", ["model-v1", pytest.param("ensemble-v1", marks=needs_a_parser)])
def test_a_format_1_folder_answers_gap_rows_as_it_did(cli, name, tmp_path):
    assert differences(FOLDERS[name], see.gap_probabilities(cli, see.FIXTURES / name, tmp_path), 0.002) == []


def test_a_format_1_folder_chooses_as_it_did():
    assert differences(FOLDERS["choices"], see.choices(see.shared_resolver(see.TINY_MODEL)), 0.002) == []


def test_a_stopped_training_resumes_to_the_same_losses(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.unpack_archive(RELEASE / "stopped-train.zip")
    shutil.copy(see.KEY, tmp_path)
    # A run begun anew would reach the same losses too, but would lose this mark.
    with h5py.File("run/checkpoints/ranker.h5", "r+") as checkpoint:
        progress = json.loads(checkpoint["progress"][()])
        progress["history"][0]["values"]["loss"] = 12345
        checkpoint["progress"][()] = json.dumps(progress)
    see.output_of(cli, *see.TRAIN)
    expected = dict(see.recorded("stopped")["losses"]) | {1: 12345}
    assert dict(see.losses(Path("run"))) == pytest.approx(expected, rel=0.002)
    assert gapcoref.load("run").resolve("Mary ran.").words == ("Mary", "ran", ".")


def test_a_stopped_batch_resumes_and_keeps_its_finished_records(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.unpack_archive(RELEASE / "stopped-batch.zip")
    see.write_batch_input(tmp_path)
    # A mark in the saved answers shows that they are used, and not made again.
    [chunk] = tmp_path.glob(".out.jsonl.progress/*.chunk.gz")
    chunk.write_bytes(gzip.compress(gzip.decompress(chunk.read_bytes()).replace(b"Mary", b"Kept")))
    outcome = cli(*see.BATCH)
    assert outcome.code == 2
    assert Path("out.jsonl").exists(), outcome.err
    results = [(result["id"], result["text"][:4]) for result in see.lines_of(Path("out.jsonl"))]
    assert results == [(0, "Kept"), (2, "Mary"), (3, "Mary"), (4, "Mary"), (5, "Mary")]
    kept, *_, fresh = see.lines_of(Path("out.jsonl"))
    assert kept.keys() == fresh.keys()
    assert [reject["line"] for reject in see.lines_of(Path("out.rejects.jsonl"))] == [2]
    assert not Path(".out.jsonl.progress").exists()


@pytest.mark.parametrize(("model", "manifest"), RELEASED_MANIFESTS.items())
def test_a_batch_that_was_begun_with_a_released_model_is_finished_with_it(
    cli, tmp_path, monkeypatch, model, manifest
):
    monkeypatch.chdir(tmp_path)
    shutil.unpack_archive(RELEASE / "stopped-batch.zip")
    see.write_batch_input(tmp_path)
    job = Path(".out.jsonl.progress/job.json")
    job.write_text(json.dumps(json.loads(job.read_text()) | {"--model": manifest}))
    outcome = cli("resolve", "-i", "in.jsonl", "-o", "out.jsonl", "--rewrite", "--model", model)
    assert f"now called {model}_frozen" in outcome.err
    assert "Resuming: 2 of 6" in outcome.err
    assert [result["id"] for result in see.lines_of(Path("out.jsonl"))] == [0, 2, 3, 4, 5]


def test_a_training_that_was_begun_with_the_releases_base_goes_on_with_it(tmp_path):
    from gapcoref.training.rounds import load_as_begun

    shutil.unpack_archive(RELEASE / "stopped-train.zip", tmp_path)
    stage, mark = tmp_path / "run", "weights 04e8bf650097"
    stored = json.loads((stage / "settings.json").read_text())
    (stage / "settings.json").write_text(json.dumps(stored | {"start_from": mark}))
    with pytest.warns(gapcoref.GapcorefWarning, match="base_frozen"):
        demo = load_as_begun("demo", None, [], None, stage)
    assert (demo.start_from, demo.encoder.depth, demo.encoder.adapter_rank) == ("base_frozen", 12, 0)
    assert load_as_begun("demo", None, [], None, None).start_from == "base"

    (stage / "settings.json").write_text(json.dumps(stored | {"data": {"litbank-3.teacher": mark}}))
    with pytest.warns(gapcoref.GapcorefWarning, match="base_frozen"):
        assert load_as_begun("fast", None, [], None, stage).training.corpora[-1].teacher == "base_frozen"


def test_a_run_of_the_releases_fast_goes_on_with_its_one_round(tmp_path):
    from gapcoref.training.experiments import load_experiment
    from gapcoref.training.rounds import rounds_of

    shutil.unpack_archive(RELEASE / "stopped-train.zip", tmp_path)
    settings = tmp_path / "run/settings.json"
    stored = json.loads(settings.read_text())
    stored["training"]["corpora"] = [{"train": f"{name}:train"} for name in ("ontogum", "litbank", "litbank")]
    settings.write_text(json.dumps(stored))
    with pytest.warns(gapcoref.GapcorefWarning, match="begun with an earlier recipe"):
        first, second = rounds_of(load_experiment("fast"), "fast", None, [], settings.parent)
    assert (first.encoder.layers, first.encoder.adapter_rank, second) == ((2, 4, 6, 8), 0, None)


@pytest.mark.parametrize("name", PICKLES)
def test_a_pickled_result_opens_in_a_new_process(name, tmp_path):
    command = [sys.executable, Path(__file__).with_name("open_pickle.py"), RELEASE / f"pickles/{name}.pickle"]
    process = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    for edit in PICKLES[name]["json"].get("edits", ()):
        del edit["confidence"]  # Edits are made anew, with today's calibration.
    assert differences(PICKLES[name], json.loads(process.stdout)) == []
