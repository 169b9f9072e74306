import json
import runpy
from pathlib import Path

BENCHMARKS = Path(__file__).parents[1] / "benchmarks"


def test_the_cases_benchmark_runs_from_a_file_to_its_table(tiny_model, tmp_path, monkeypatch, capsys):
    """No mention begins or ends in the spaces, so the outcomes do not depend on the model."""
    text, spaces = "Ann   said   she left.", [[4, 5], [11, 12]]
    cases = [{"text": text, "kind": kind, kind: [spaces]} for kind in ("same", "apart")]
    path = tmp_path / "cases.jsonl"
    path.write_text("\n".join(map(json.dumps, cases)))
    monkeypatch.setattr("sys.argv", ["cases.py", str(path), "--model", str(tiny_model)])
    runpy.run_path(str(BENCHMARKS / "cases.py"), run_name="__main__")
    table = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert table == ["apart 1 of 1", "same 0 of 1", "all 1 of 2"]
