import json
import math
import shutil
from dataclasses import replace

import pytest

import gapcoref
from gapcoref.data_prep.formats.writing import write_documents
from gapcoref.data_prep.utilities.errors import ModelError
from gapcoref.store.manifest import read_manifest
from gapcoref.store.models import load_model, save_model
from gapcoref.training import confidence
from gapcoref.training.confidence import HeldOut, calibrated, fit_confidence, rewriter_of
from gapcoref.training.experiments import load_experiment

MARY, SHE = (0, 0), (3, 3)


def test_the_threshold_lies_between_the_wrong_edits_and_the_right_ones(marked):
    weak, sure = (marked(f"⟦1 Mary⟧ ran. ⟦1@{link} She⟧ won.") for link in (0.7, 0.99))
    wrong = HeldOut(weak._passage.tokenised.document, weak)
    right = HeldOut(sure._passage.tokenised.document.with_clusters(((MARY, SHE),)), sure)
    fitted = calibrated([wrong, right] * 200, 0.96)
    [low], [high] = (rewriter_of(own, fitted).pronouns.values() for own in (weak, sure))
    assert low.confidence < 0.1 < fitted.threshold <= high.confidence
    assert calibrated([wrong, right] * 200, 0.4).threshold <= low.confidence


def test_the_threshold_rests_on_edits_that_the_default_leaves_out_too(marked):
    result = marked("⟦1 Mary⟧ said that ⟦1@0.99 she⟧ won.")
    assert result.rewrite(threshold=0) == result.text
    right = HeldOut(result._passage.tokenised.document.with_clusters(((MARY, SHE),)), result)
    assert calibrated([right] * 200, 0.96).threshold < 1


def test_the_margin_is_over_the_strongest_rival(marked):
    result = marked("⟦1 Mary⟧ met ⟦2 Eve⟧. ⟦1@0.6 She⟧ won.")
    [eve] = result._annotations.chains[1].mentions
    result = replace(result, _annotations=replace(result._annotations, rivals={(4, 4): {eve: 0.2}}))
    [change] = result._rewriter(False).pronouns.values()
    assert change.features["margin"] == pytest.approx(math.log(3))


def test_a_model_gets_its_own_fit_once_and_keeps_it(marked, tmp_path, monkeypatch):
    folder = shutil.copytree(read_manifest("fast").folder, tmp_path / "model")
    document = marked("Mary ran. She won.")._passage.tokenised.document.with_clusters(((MARY, SHE),))
    write_documents(tmp_path / "dev.jsonl", [replace(document, name=f"d{n}") for n in range(100)])
    experiment = load_experiment("fast", overrides=[f"rewriting.dev={tmp_path / 'dev.jsonl'}"])
    fit_confidence(experiment, folder)
    fitted = load_model(folder).edit_calibration
    assert "own documents" in fitted.fitted_on
    assert "checksum" not in (folder / "manifest.json").read_text()
    assert "100 documents, checksum" in (tmp_path / "own-data.json").read_text()
    assert gapcoref.load(folder).resolve("Mary ran. She won.").rewrite() == "Mary ran. Mary won."
    monkeypatch.delattr(confidence, "resolved")
    fit_confidence(experiment, folder)
    save_model(load_model(folder), tmp_path / "again")
    assert load_model(tmp_path / "again").edit_calibration == fitted
    write_documents(tmp_path / "dev.jsonl", [replace(document, name=f"d{n}") for n in range(101)])
    monkeypatch.setattr(confidence, "resolved", lambda *_: [], raising=False)
    fit_confidence(experiment, folder)
    assert load_model(folder).edit_calibration != fitted


def test_with_too_little_dev_data_a_model_borrows_the_fit(tiny, tiny_model, tmp_path):
    folder = shutil.copytree(tiny_model, tmp_path / "model")
    fit_confidence(tiny(), folder)
    assert "rewriting" not in read_manifest(folder).fields["tuned"]
    lent = load_model("base_open").edit_calibration
    assert load_model(folder).edit_calibration == replace(lent, fitted_on="")


def test_a_damaged_fit_is_named(tiny_model, tmp_path):
    path = shutil.copytree(tiny_model, tmp_path / "model") / "manifest.json"
    fields = json.loads(path.read_text())
    fields["tuned"]["rewriting"] = {"threshold": "high"}
    path.write_text(json.dumps(fields))
    with pytest.raises(ModelError, match="manifest is damaged"):
        load_model(path.parent)


@pytest.mark.parametrize("name", ["base", "base_open", "fast", "large"])
def test_each_shipped_model_has_a_fit_for_its_own_weights(name):
    manifest = read_manifest(name)
    assert manifest.fields["tuned"]["rewriting"]["fitted_on"].startswith(manifest.weights_mark)
