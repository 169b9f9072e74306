import shutil

import pytest

from gapcoref.store import manifest

from .observing import FIXTURES


@pytest.fixture(autouse=True)
def float32(monkeypatch):
    """int8's rounding depends on the processor."""
    monkeypatch.setenv("GAPCOREF_PRECISION", "float32")


@pytest.fixture
def unpack(tmp_path, monkeypatch):
    """Puts what a release wrote into an empty working folder."""
    monkeypatch.chdir(tmp_path)
    return lambda release, name, to=".": shutil.unpack_archive(FIXTURES / f"release-{release}/{name}.zip", to)


@pytest.fixture
def ship(unpack, tmp_path, monkeypatch):
    """Upgrades `base` to the model in a folder. At first, all but the lender are 0.2.0's small one."""
    unpack("0.2.0", "model", "small")
    for name in manifest.shipped_models():
        shutil.copytree(manifest.SHIPPED / name if name == "base_open" else "small/model", f"shipped/{name}")
    monkeypatch.setattr(manifest, "SHIPPED", tmp_path / "shipped")

    def upgrade(folder):
        shutil.rmtree("shipped/base")
        shutil.copytree(folder, "shipped/base")

    return upgrade
