import json
import shutil
import subprocess
import sys

import h5py
import numpy as np
import pytest

from gapcoref.data_prep.formats.reading import read_examples
from gapcoref.data_prep.utilities.errors import InputError, ModelError
from gapcoref.store.manifest import SHIPPED, read_manifest, shipped_models
from gapcoref.store.models import export_model, load_model, save_model
from gapcoref.training.experiments import load_experiment


def test_format_version_1_opens_and_gives_the_answers_that_it_always_gave(tiny_model, samples):
    [answer] = load_model(tiny_model).answer(read_examples(samples / "gap-dev.tsv")[:1], "given")
    assert answer.probabilities == pytest.approx((0.3467, 0.36, 0.2934), abs=2e-3)


def test_saving_what_was_loaded_changes_nothing(tiny_model, tmp_path):
    save_model(load_model(tiny_model), tmp_path / "again")
    before, after = (read_manifest(folder) for folder in (tiny_model, tmp_path / "again"))
    assert after.settings == before.settings
    for key in ("tuned", "components", "trained_on", "feature_recipe"):
        assert after.fields[key] == before.fields[key]


@pytest.mark.parametrize("name", shipped_models())
def test_a_shipped_model_is_small_float16_pinned_and_never_saw_a_held_out_split(name):
    fields = read_manifest(name).fields
    assert sum(path.stat().st_size for path in (SHIPPED / name).iterdir()) <= 20e6
    assert set(fields["components"]) - {"adapters"} == {"ranker", "funnel"}
    assert len(fields["settings"]["encoder"]["revision"]) == 40
    labelled = [dataset for dataset in fields["trained_on"] if not dataset.startswith("prose:")]
    assert {dataset.partition(":")[2] for dataset in labelled} == {"train", "development"}
    assert (len(labelled) < len(fields["trained_on"])) == (name in ("base", "fast"))  # These had a teacher.
    with h5py.File(SHIPPED / name / "weights.h5") as file:
        assert {array.dtype for group in file.values() for array in group.values()} == {np.dtype("float16")}


def test_base_open_trained_only_on_texts_that_allow_commercial_use():
    trained_on = read_manifest("base_open").fields["trained_on"]
    assert set(trained_on) == {"ontogum_open:train", "litbank:train", "everyday:train", "gap:development"}
    heads = load_experiment("base_open")
    assert [corpus.train for corpus in heads.tagger.corpora] == ["ontogum_open:train", "litbank:train"]
    assert heads.speakers.train == "litbank:train"


@pytest.mark.parametrize("name", ["base", "base_open", "fast", "large"])
def test_each_main_model_has_adapters_and_every_side_head(name):
    fields = read_manifest(name).fields
    assert "adapters" in fields["components"]
    assert set(fields["side_heads"]) == {"tagger", "parser", "speakers"}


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
        (
            shutil.rmtree,
            "no such model folder; the shipped models are base, base_open, fast, large",
        ),
        (edit(lambda fields: fields.update(format_version=3)), "Upgrade gapcoref"),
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


@pytest.mark.parametrize("path", ["~nobody-here/model", "loop", "loop/model"])
def test_a_path_that_leads_nowhere_is_one_line(cli, tiny_config, tmp_path, monkeypatch, path):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "loop").symlink_to("loop")
    train = ["train", "tiny", "--config", tiny_config]
    for arguments in (
        ["resolve", "Mary left.", "--model", path],
        ["train", "--config", path],
        [*train, "--from", path],
        [*train, "--train", path],
        [*train, "--set", f"encoder.name={path.removesuffix('/model')}"],
        [*train, "--set", f'ranker.static_vectors=["{path}"]'],
        ["run", "demo", "--out", "loop"],
        ["model", "export", "base", "loop"],
    ):
        outcome = cli("--quiet", *arguments)
        assert (outcome.code, outcome.err.count("\n")) == (2, 1), (arguments, outcome.err)


def test_an_export_records_its_encoders_checksums_and_damage_is_refused(tiny_model, tmp_path):
    export_model(str(tiny_model), tmp_path / "exported")
    save_model(load_model(tmp_path / "exported"), tmp_path / "again")
    for folder in (tmp_path / "exported", tmp_path / "again"):
        with (folder / "encoder/tokenizer.json").open("a") as file:
            file.write(" ")
        with pytest.raises(ModelError, match=r"tokenizer\.json: this file of the encoder is damaged"):
            load_model(folder)
    with pytest.raises(ModelError, match="damaged"):
        export_model(str(tmp_path / "exported"), tmp_path / "third")
    edit(lambda fields: fields.pop("encoder_sha256"))(tmp_path / "exported")  # As release 0.1.0 wrote it.
    assert load_model(tmp_path / "exported").ranker.reader.encoder.bundled


def test_a_setting_that_an_older_folder_lacks_takes_its_default(tiny_model, tmp_path):
    folder = shutil.copytree(tiny_model, tmp_path / "model")
    edit(lambda fields: fields["settings"]["ranker"].pop("extra_scorers", None))(folder)
    config = tmp_path / "mine.conf"
    config.write_text("defaults.ranker.extra_scorers = [newer]")
    assert load_experiment("base", config=config, start_from=str(folder)).ranker.extra_scorers == ()


def test_a_span_ranker_loads_none_of_the_ensemble(tiny_model):
    program = f"""
import sys
from gapcoref.store.models import load_any_model
load_any_model({str(tiny_model)!r})
assert not [name for name in sys.modules if "gap_head.ensemble" in name]
"""
    subprocess.run([sys.executable, "-c", program], check=True)
