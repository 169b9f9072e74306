import pytest


@pytest.fixture(autouse=True)
def float32(monkeypatch):
    """int8's rounding depends on the processor."""
    monkeypatch.setenv("GAPCOREF_PRECISION", "float32")
