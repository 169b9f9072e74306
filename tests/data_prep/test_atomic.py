import errno
import os
import pickle
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from gapcoref.data_prep.utilities.atomic import atomic_folder, atomic_path, remove_partials, write_text
from gapcoref.data_prep.utilities.errors import DiskFullError

UNDER_A_LIMIT = """
import resource, shutil, sys
from pathlib import Path
from gapcoref.data_prep.utilities.atomic import atomic_folder, atomic_path, write_text
from gapcoref.data_prep.utilities.errors import DiskFullError
target, source = map(Path, sys.argv[1:])
resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))
try:
    with {} as partial:
        {}
except DiskFullError as error:
    print(error)
"""
WRITERS = {
    "text": ("atomic_path(target)", "partial.write_text('a' * 9000)"),
    "nested": ("atomic_folder(target)", "write_text(partial / 'a', 'a' * 9000)"),
    "copytree": ("atomic_folder(target)", "shutil.copytree(source, partial / 'a')"),
    "h5py": (
        "atomic_path(target)",
        "import h5py\n        with h5py.File(partial, 'w') as file: file['a'] = list(range(90000))",
    ),
    "pyarrow": (
        "atomic_path(target)",
        "import pyarrow as a, pyarrow.parquet as q; q.write_table(a.table({'a': range(9000)}), partial)",
    ),
}


@pytest.mark.parametrize("writer", WRITERS)
def test_a_write_past_a_real_limit_names_the_target_and_leaves_nothing(writer, saved, tmp_path):
    if writer == "pyarrow" and not find_spec("pyarrow"):
        pytest.skip("needs the parquet extra")
    source, target = saved("a" * 9000, "source/big").parent, tmp_path / "out" / "result"
    command = [sys.executable, "-B", "-c", UNDER_A_LIMIT.format(*WRITERS[writer]), target, source]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.stdout.startswith(f"{target}: the disk is full"), done.stderr
    assert done.returncode == 0
    assert not list(target.parent.iterdir())


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_device_is_named_by_an_error_that_can_cross_processes():
    with pytest.raises(DiskFullError) as caught:
        write_text(Path("/dev/full"), "text")
    assert str(pickle.loads(pickle.dumps(caught.value))) == "/dev/full: the disk is full"


@pytest.mark.parametrize("step", [(Path, "touch"), (os, "fsync"), (Path, "replace")])
def test_no_room_at_any_step_keeps_the_old_file(step, saved, monkeypatch, tmp_path):
    def refuse(*_):
        raise OSError(errno.EDQUOT, "Disk quota exceeded")

    path = saved("old")
    monkeypatch.setattr(*step, refuse)
    with pytest.raises(DiskFullError, match="the disk is full"):
        write_text(path, "new")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_failed_rename_keeps_the_old_folder(saved, tmp_path):
    old = saved("old", "model/weights")
    with pytest.raises(FileNotFoundError), atomic_folder(old.parent) as partial:
        partial.rmdir()
    assert (old.read_text(), list(tmp_path.iterdir())) == ("old", [old.parent])


def test_only_the_partials_asked_for_are_removed(saved, tmp_path):
    mine = saved("", ".notes.partial")
    with atomic_path(tmp_path / "other") as other:
        saved("", ".out[1].0123abcd.partial/weights")
        remove_partials(tmp_path, of="out[1]")
        assert set(tmp_path.iterdir()) == {mine, other}
    saved("", ".a.0123abcd.partial")
    remove_partials(tmp_path)
    assert set(tmp_path.iterdir()) == {mine, tmp_path / "other"}
