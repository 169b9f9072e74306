"""Follows the tutorial, command by command, with the shipped model."""

import re
import shlex
import shutil
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "tutorial.md"


def test_the_tutorial(cli, samples, tmp_path, monkeypatch):
    shutil.copytree(samples, tmp_path / "samples")
    monkeypatch.chdir(tmp_path)
    printed = {}
    for command in re.findall(r"^\$ gapcoref (.*)", PAGE.read_text(encoding="utf-8"), re.MULTILINE):
        code, printed[command.split()[0]], err = cli(*shlex.split(command))
        assert code == 0, f"{command}\n{err}"
    assert list(printed) == ["resolve", "train", "finetune", "predict", "score", "evaluate", "errors"]
    assert "CoNLL" in printed["score"]
    assert "The kettle" in printed["resolve"]
    assert Path("report.html").stat().st_size
