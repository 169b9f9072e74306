import pytest

from e2e_coref import runtime as cores


@pytest.fixture
def machine(monkeypatch, tmp_path):
    """Eight cores, with the given variables and container quota."""

    def threads(quota="max 100000", **variables):
        (tmp_path / "cpu.max").write_text(f"{quota}\n")
        monkeypatch.setattr(cores, "_QUOTA_FILES", [[tmp_path / "absent"], [tmp_path / "cpu.max"]])
        monkeypatch.setattr("os.sched_getaffinity", lambda _: set(range(8)), raising=False)
        for name in ("TF_NUM_INTRAOP_THREADS", "OMP_NUM_THREADS"):
            monkeypatch.setenv(name, variables.get(name, ""))
        return cores.thread_count()

    return threads


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({}, 8),
        ({"quota": "-1 100000"}, 8),
        ({"quota": "250000 100000"}, 3),
        ({"quota": "50000 100000"}, 1),
        ({"OMP_NUM_THREADS": "2,1"}, 2),
        ({"OMP_NUM_THREADS": "64"}, 8),
        ({"OMP_NUM_THREADS": "many"}, 8),
        ({"OMP_NUM_THREADS": "2", "TF_NUM_INTRAOP_THREADS": "4"}, 4),
        ({"OMP_NUM_THREADS": "2", "TF_NUM_INTRAOP_THREADS": "0"}, 2),
    ],
)
def test_threads_heed_the_variables_and_the_quota(machine, given, expected):
    assert machine(**given) == expected
