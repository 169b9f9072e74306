"""Runs the examples of the README and of the pages on resolving with the shipped model."""

import doctest
import functools
import re
import shlex
from importlib.util import find_spec
from pathlib import Path

import pytest

import gapcoref

ROOT = Path(__file__).parents[2]
PAGES = ["README.md", "docs/resolving.md", "docs/search.md"]
IMPORTED = re.compile(r"^>>> (?:import|from) (\w+)", re.MULTILINE)
"""An example is run only if its libraries are installed."""
load_once = functools.cache(gapcoref.load)


def blocks_of(page):
    return re.findall(
        r"^```\w*\n(.*?)^```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE
    )


@pytest.mark.parametrize("page", [*PAGES, "docs/layout.md", "docs/speakers.md"])
def test_python_examples(page, monkeypatch):
    """Lines that begin with >>>, in one namespace a page. "..." in an output matches anything."""
    monkeypatch.setattr("gapcoref.load", lambda *_, **__: load_once())
    blocks = [block for block in blocks_of(page) if all(map(find_spec, IMPORTED.findall(block)))]
    examples = doctest.DocTestParser().get_doctest(
        "\n".join(b for b in blocks if ">>> " in b), {}, page, page, 0
    )
    failed, attempted = doctest.DocTestRunner(
        optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    ).run(examples)
    assert attempted
    assert not failed


@pytest.mark.parametrize("page", [*PAGES, "docs/rewriting.md"])
def test_command_examples(page, cli, monkeypatch):
    """Each `$ gapcoref resolve` line, against what follows it, as a terminal without colour shows it."""
    monkeypatch.setattr("gapcoref.batch.job.load", lambda *_, **__: load_once())
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    monkeypatch.setenv("NO_COLOR", "1")
    pattern = re.compile(r"^\$ gapcoref (resolve .*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
    examples = [example for block in blocks_of(page) for example in pattern.findall(block)]
    assert examples
    for command, expected in examples:
        code, out, _ = cli(*shlex.split(command))
        assert code == 0
        flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
        assert doctest.OutputChecker().check_output(expected, out, flags), f"{command} gave\n{out}"
