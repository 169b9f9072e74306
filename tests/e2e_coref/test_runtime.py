import pytest

from e2e_coref import runtime


@pytest.fixture
def machine(monkeypatch):
    """Eight cores, with the given variables."""

    def threads(**variables):
        monkeypatch.setattr("joblib.cpu_count", lambda: 8)
        for name in ("TF_NUM_INTRAOP_THREADS", "OMP_NUM_THREADS"):
            monkeypatch.setenv(name, variables.get(name, ""))
        return runtime.thread_count()

    return threads


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({}, 8),
        ({"OMP_NUM_THREADS": "2,1"}, 2),
        ({"OMP_NUM_THREADS": "64"}, 8),
        ({"OMP_NUM_THREADS": "many"}, 8),
        ({"OMP_NUM_THREADS": "2", "TF_NUM_INTRAOP_THREADS": "4"}, 4),
        ({"OMP_NUM_THREADS": "2", "TF_NUM_INTRAOP_THREADS": "0"}, 2),
    ],
)
def test_threads_heed_the_variables_within_the_cores(machine, given, expected):
    assert machine(**given) == expected
