"""A program that follows the latest release's docs still runs, or the changelog has its upgrade step."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from . import observing as see

OLD = see.interface()
WITHDRAWN = {"base_frozen", "base_open_frozen", "fast_frozen", "large_frozen"}
WITHDRAWN |= {"base_adapted", "base_open_adapted", "fast_distilled", "fast_adapted", "large_adapted"}
WITHDRAWN |= {"first_round", "second_round"}
"""Experiments and settings."""
pytestmark = pytest.mark.filterwarnings("ignore:the response has . singletons")


def accepts_old_calls(old, new):
    """An argument may gain a default. That of `threshold` is now the model's own, as the changelog says."""
    defaults = {name: default for name, _, default in new}
    old = [
        [name, kind, defaults.get(name) if name == "threshold" or default == "required" else default]
        for name, kind, default in old
    ]
    positional = [parameter for parameter in old if parameter[1] != "KEYWORD_ONLY"]
    added = [parameter for parameter in new if parameter not in old]
    return (
        new[: len(positional)] == positional
        and all(parameter in new for parameter in old)
        and all(default != "required" or kind.startswith("VAR_") for _, kind, default in added)
    )


def test_public_names_keep_their_arguments_and_attributes():
    old, new = OLD["python"], see.python_interface()
    for name, bases in old["bases"].items():
        assert bases.keys() <= new["bases"][name].keys(), name
    for name, parameters in old["functions"].items():
        assert accepts_old_calls(parameters, new["functions"][name]), name
    for owner, members in old["members"].items():
        assert members.keys() <= new["members"][owner].keys(), owner
        for name, parameters in members.items():
            if parameters is not None:
                assert accepts_old_calls(parameters, new["members"][owner][name]), f"{owner}.{name}"


@pytest.mark.parametrize("command", OLD["flags"])
def test_a_command_keeps_its_flags(cli, command):
    assert set(OLD["flags"][command]) <= set(see.flags(cli, *command.split()))


def test_what_commands_write_keeps_its_keys(cli, tmp_path):
    new = see.written_keys(cli, tmp_path)
    gone = [f"{name}: {key}" for name, keys in OLD["keys"].items() for key in keys if key not in new[name]]
    assert gone == []


@pytest.fixture
def settings_are_accepted(cli, tmp_path):
    """Settings are checked before data is read, so good ones get as far as a missing file."""

    def run(*arguments):
        code, _, err = cli(*arguments, "--train", tmp_path / "absent.txt", "--out", tmp_path / "run")
        assert code == 2
        return "absent.txt" in err

    return run


def test_every_setting_keeps_its_key(settings_are_accepted):
    kept = {key: value for key, value in OLD["settings"].items() if key not in WITHDRAWN}
    every = see.settings(*(f"{key}={json.dumps(value)}" for key, value in kept.items()))
    assert settings_are_accepted("train", "base", *every)
    assert not settings_are_accepted("train", "base", *see.settings("ranker.no_such_key=1"))


def test_every_experiment_is_still_known(settings_are_accepted):
    refused = {
        name
        for name, system in OLD["experiments"].items()
        if not settings_are_accepted("train" if system == "ranker" else "finetune", name)
    }
    assert refused <= WITHDRAWN


def test_the_changelog_names_what_is_withdrawn():
    changelog = (Path(__file__).parents[2] / "CHANGELOG.md").read_text(encoding="utf-8")
    assert [name for name in WITHDRAWN if f"`{name}`" not in changelog] == []


def test_importing_gapcoref_leaves_the_names_of_the_users_modules_alone(tmp_path):
    code = (
        "import gapcoref, importlib.util as u, sys; sys.path[:] = []; print(*map(u.find_spec, sys.argv[1:]))"
    )
    command = [sys.executable, "-S", "-c", code, "eval", "data_prep"]
    process = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert process.stdout == "None None\n", process.stderr
