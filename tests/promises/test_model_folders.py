"""The model folders that the releases wrote open whole."""

import json

import pytest

import gapcoref
from gapcoref.store.manifest import read_manifest

from . import observing as see


@pytest.mark.parametrize(("release", "version"), [("0.1.0", 1), ("0.2.0", 2)])
def test_a_folder_gives_its_releases_probabilities(cli, unpack, tmp_path, monkeypatch, release, version):
    """With spans given and no second reading, they depend on the weights and not on the decoder."""
    monkeypatch.setenv("GAPCOREF_SECOND_READING", "off")
    unpack(release, "model")
    fields = read_manifest("model").fields
    assert (fields["written_by"], fields["format_version"]) == (f"gapcoref {release}", version)
    recorded = json.loads((see.FIXTURES / f"release-{release}/model.json").read_text())["probabilities"]
    assert see.gap_probabilities(cli, "model", tmp_path) == pytest.approx(recorded, abs=2e-4)
    assert gapcoref.load("model").resolve("Mary ran.").words == ("Mary", "ran", ".")


def test_format_2_keeps_its_adapters_and_side_heads_through_training(cli, unpack):
    unpack("0.2.0", "model")
    see.copy_training_data()
    see.output_of(cli, *see.training("small", "training.schedule.epochs=1"), "--from", "model")
    before, after = read_manifest("model"), read_manifest("run")
    assert after.fields["components"] == before.fields["components"] == ["ranker", "adapters", "funnel"]
    assert after.side_heads.keys() == before.side_heads.keys() == {"tagger", "speakers"}
