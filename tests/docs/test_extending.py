import re
import runpy
import shlex
from pathlib import Path

import h5py
import numpy as np
import pytest

from e2e_coref.layers import extra_scorers

PAGE = (Path(__file__).parents[2] / "docs" / "extending.md").read_text(encoding="utf-8")


def test_the_example_layer_is_trained_saved_and_loaded(cli, tmp_path, monkeypatch, capsys, tiny_model):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(extra_scorers, "_REGISTERED", {})
    Path("width_gap.py").write_text(re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1], encoding="utf-8")
    train, resolve = map(shlex.split, re.findall(r"^python (.*)", PAGE, re.MULTILINE))
    quickly = ["--from", str(tiny_model), "--set", "training.schedule.epochs=1"]

    for arguments in ([*train, *quickly], resolve):
        monkeypatch.setattr("sys.argv", arguments)
        with pytest.raises(SystemExit) as stop:
            runpy.run_path(arguments[0], run_name="__main__")
        assert not stop.value.code

    assert '"text": "Mary lost her keys."' in capsys.readouterr().out
    with h5py.File("runs/width_gap/model/weights.h5") as weights:
        assert np.any(weights["ranker/extra_scorers.0.query.kernel"][()])

    extra_scorers._REGISTERED.clear()
    code, _, err = cli(*resolve[1:])
    assert code == 2
    assert err.startswith("error: ranker.extra_scorers names width_gap")
