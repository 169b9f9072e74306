import pytest

from gapcoref.data_prep.utilities.errors import ModelError
from gapcoref.store.resumable import OtherRun, differences
from gapcoref.training.experiments import default_settings
from gapcoref.training.folder import StageFolder


@pytest.mark.parametrize(
    ("before", "now", "expected"),
    [
        ({"a": {"b": [1, 2]}}, {"a": {"b": (1, 2)}}, ""),
        ({"a": {"b": 1}}, {"a": {"b": 0}}, "  a.b: was 1, is now 0"),
        ({}, {"rate": 0.5}, ""),
        ({}, {"rate": 0}, "  rate: was 0.5, is now 0"),
        ({"corpora": [{"train": "a"}]}, {"corpora": [{"train": "a", "teacher": ""}]}, ""),
        ({}, {"data": "a"}, '  data: was null, is now "a"'),
        ({"data": "a"}, {}, '  data: was "a", is now null'),
    ],
)
def test_differences(before, now, expected):
    assert differences(before, now, defaults={"rate": 0.5}) == expected


def test_a_run_resumes_after_a_setting_was_added_unless_it_is_changed(tmp_path):
    stage, size = StageFolder(tmp_path), default_settings()["ranker.lstm_size"]
    with stage.claimed({"seed": 1}, restart=False):
        (tmp_path / "checkpoints").mkdir()
        (tmp_path / "checkpoints/.last.0123abcd.partial").touch()
    with (
        pytest.raises(OtherRun, match=f"ranker.lstm_size: was {size}, is now 1"),
        stage.claimed({"seed": 1, "ranker": {"lstm_size": 1}}, restart=False),
    ):
        pass
    with stage.claimed({"seed": 1, "ranker": {"lstm_size": size}}, restart=False):
        assert list((tmp_path / "checkpoints").iterdir()) == []


@pytest.mark.parametrize("content", ["[", "{}", '[{"step": 3}]', "[1]"])
def test_a_damaged_history_is_named(tmp_path, content):
    (tmp_path / "history.json").write_text(content)
    with pytest.raises(ModelError, match=r"history\.json: damaged .*use --restart"):
        StageFolder(tmp_path).history()
