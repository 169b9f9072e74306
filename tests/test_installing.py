"""What `pip install` gives a user, in a project that has an `eval.py` and a `data_prep/` of its own."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
import zipfile
from importlib.metadata import distribution
from pathlib import Path

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[1]
PACKAGES = ("gapcoref", "gap_head", "e2e_coref", "eval", "data_prep")
USERS_SCRIPT = """
import json
import gapcoref

result = gapcoref.load().resolve("Mary lost her keys.")
scores = gapcoref.score([[(0, 1), (5, 5), (9, 9)]], [[(0, 1), (5, 5)]])

import data_prep
import eval

rewritten = result.rewrite(every=True)
print(json.dumps([gapcoref.__file__, rewritten, scores.muc.recall, eval.OWNER, data_prep.OWNER]))
"""


def run(*command, cwd):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    process = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    return process.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built in a copy, so that the checkout gains no build/ and an old one adds nothing."""
    source = tmp_path_factory.mktemp("source")
    for name in PACKAGES:
        shutil.copytree(
            ROOT / name, source / name, symlinks=True, ignore=shutil.ignore_patterns("__pycache__")
        )
    for name in ("pyproject.toml", "setup.py", "MANIFEST.in", "README.md", "LICENSE", "experiments.conf"):
        shutil.copy(ROOT / name, source)
    run(
        sys.executable, "-c", "from setuptools.build_meta import build_wheel; build_wheel('dist')", cwd=source
    )
    [built] = source.glob("dist/*.whl")
    return built


@pytest.fixture(scope="module")
def scripts(wheel, tmp_path_factory):
    """Of a new environment. It borrows our packages, but not the hook that finds an editable checkout."""
    home = tmp_path_factory.mktemp("environment")
    venv.create(home, symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", {"base": str(home), "platbase": str(home)})
    Path(paths["purelib"], "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    install = ["install", "--no-deps", "--no-index", "--no-compile", "--ignore-installed", wheel]
    run(Path(paths["scripts"], "python"), "-m", "pip", *install, cwd=home)
    return Path(paths["scripts"])


@pytest.fixture
def project(tmp_path):
    (tmp_path / "data_prep").mkdir()
    for name in ("eval.py", "data_prep/__init__.py"):
        (tmp_path / name).write_text('OWNER = "the user"')
    return tmp_path


def test_the_wheel_holds_every_file_under_three_names(wheel):
    with zipfile.ZipFile(wheel) as archive:
        installed = {name for name in archive.namelist() if ".dist-info/" not in name}
    expected = {"gapcoref/experiments.conf"}
    for package in PACKAGES:
        prefix = "gapcoref/" if package in ("eval", "data_prep") else ""
        for folder, _, names in os.walk(ROOT / package):
            paths = [Path(folder, name).relative_to(ROOT).as_posix() for name in names]
            expected |= {prefix + path for path in paths if "__pycache__" not in path and "/." not in path}
    assert installed == expected


def test_the_users_modules_and_ours_keep_apart(scripts, project):
    (project / "main.py").write_text(USERS_SCRIPT)
    where, *seen = json.loads(run(scripts / "python", "main.py", cwd=project))
    assert Path(where).is_relative_to(scripts.parent)
    assert seen == ["Mary lost Mary's keys.", 50, "the user", "the user"]


def test_both_commands_are_installed(scripts, project, samples):
    files = [samples / "dev.conll"] * 2
    assert json.loads(run(scripts / "gapcoref", "score", *files, "--json", cwd=project))["conll_f1"] == 100
    assert "F1: 100%" in run(scripts / "gapcoref-scorer", "muc", *files, "none", cwd=project)


def needed_by(requirements):
    """The installed distributions that these bring."""
    found = {}
    while requirements:
        requirement = Requirement(requirements.pop())
        if (not requirement.marker or requirement.marker.evaluate({"extra": ""})) and (
            (package := distribution(requirement.name)).name not in found
        ):
            found[package.name] = package
            requirements += package.requires or []
    return found.values()


def test_the_small_install_resolves_and_scores_and_says_what_training_needs(wheel, tmp_path, samples):
    """Its packages are linked from ours, so that nothing is downloaded."""
    listed = (ROOT / "requirements-resolve.txt").read_text().splitlines()[1:]
    everything = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert listed == [
        line for line in everything if not line.startswith(("tensorflow", "tensorboard", "keras"))
    ]
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path)
    packages = needed_by(listed)
    for top in {package.locate_file(file.parts[0]) for package in packages for file in package.files}:
        if top.name not in ("..", "__pycache__"):
            (tmp_path / top.name).symlink_to(top)

    command = (sys.executable, "-S", "-m", "gapcoref")
    assert (
        run(*command, "resolve", "--rewrite", "--every", "Al lost his hat.", cwd=tmp_path)
        == "Al lost Al's hat.\n"
    )
    assert "CoNLL average" in run(
        *command, "evaluate", samples / "dev.conll", "--model", "fast", cwd=tmp_path
    )
    train = subprocess.run([*command, "train", "demo"], cwd=tmp_path, capture_output=True, text=True)
    assert (train.returncode, train.stderr.count("\n")) == (2, 1)
    assert "pip install tensorflow" in train.stderr
