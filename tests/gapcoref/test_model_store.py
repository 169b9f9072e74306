import json
import shutil

import h5py
import numpy as np
import pytest

from gapcoref.data_prep.errors import InputError, ModelError
from gapcoref.data_prep.reading import read_examples
from gapcoref.store.manifest import SHIPPED, read_manifest, shipped_models
from gapcoref.store.models import load_model, save_model


def test_format_version_1_opens_and_gives_the_answers_that_it_always_gave(tiny_model, samples):
    [answer] = load_model(tiny_model).answer(read_examples(samples / "gap-dev.tsv")[:1], "given")
    assert answer.probabilities == pytest.approx((0.3467, 0.36, 0.2934), abs=2e-3)


def test_saving_what_was_loaded_changes_nothing(tiny_model, tmp_path):
    save_model(load_model(tiny_model), tmp_path / "again")
    before, after = (read_manifest(folder).fields for folder in (tiny_model, tmp_path / "again"))
    for key in ("settings", "tuned", "components", "trained_on", "feature_recipe"):
        assert after[key] == before[key]


@pytest.mark.parametrize("name", shipped_models())
def test_a_shipped_model_is_small_float16_pinned_and_never_saw_a_held_out_split(name):
    fields = read_manifest(name).fields
    assert sum(path.stat().st_size for path in (SHIPPED / name).iterdir()) <= 20e6
    assert fields["components"] == ["ranker", "funnel"]
    assert len(fields["settings"]["encoder"]["revision"]) == 40
    assert {dataset.partition(":")[2] for dataset in fields["trained_on"]} == {"train", "development"}
    with h5py.File(SHIPPED / name / "weights.h5") as file:
        assert {array.dtype for group in file.values() for array in group.values()} == {np.dtype("float16")}


def test_base_open_trained_only_on_texts_that_allow_commercial_use():
    trained_on = read_manifest("base_open").fields["trained_on"]
    assert set(trained_on) == {"ontogum_open:train", "litbank:train", "gap:development"}


def edit(change):
    def apply(folder):
        fields = json.loads((folder / "manifest.json").read_text())
        change(fields)
        (folder / "manifest.json").write_text(json.dumps(fields))

    return apply


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: (folder / "weights.h5").unlink(), "weights.h5 is missing"),
        (lambda folder: (folder / "weights.h5").write_bytes(b"\x89HDF"), "checksum"),
        (lambda folder: (folder / "manifest.json").unlink(), "not a model folder"),
        (lambda folder: (folder / "manifest.json").write_text('{"format'), "manifest is damaged"),
        (lambda folder: (folder / "manifest.json").write_text("[]"), "no format_version"),
        (shutil.rmtree, "no such model folder; the shipped models are base, base_open, fast, large"),
        (edit(lambda fields: fields.update(format_version=2)), "Upgrade gapcoref"),
        (edit(lambda fields: fields["feature_recipe"].update(version=2)), "Upgrade gapcoref"),
        (edit(lambda fields: fields["tuned"].pop("calibration")), "lacks 'calibration'"),
        (edit(lambda fields: fields["settings"]["ranker"].pop("char_cnn")), "char_cnn is missing"),
        (edit(lambda fields: fields["settings"]["ranker"].update(lstm_size=5)), "do not fit the settings"),
    ],
)
def test_a_damaged_or_newer_folder_is_named(tiny_model, tmp_path, damage, message):
    folder = shutil.copytree(tiny_model, tmp_path / "model")
    damage(folder)
    with pytest.raises(ModelError, match=message):
        load_model(folder)


def test_a_folder_with_the_users_files_is_not_replaced(tiny_model, tmp_path):
    (tmp_path / "thesis.tex").write_text("mine")
    with pytest.raises(InputError, match=r"would delete thesis\.tex"):
        save_model(load_model(tiny_model), tmp_path)
    assert (tmp_path / "thesis.tex").read_text() == "mine"
