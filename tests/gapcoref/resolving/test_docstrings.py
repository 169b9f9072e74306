"""The examples in the public API's docstrings give what they say."""

import doctest
from importlib import import_module
from types import SimpleNamespace

import pytest

MODULES = [
    *(f"gapcoref.resolving.{name}" for name in ("choices", "mentions", "quotes", "resolver", "results")),
    *(f"gapcoref.rewriting.{name}" for name in ("decontextualization", "edits")),
]


@pytest.mark.parametrize("module", MODULES)
def test_examples(resolver, module):
    already_loaded = SimpleNamespace(load=lambda: resolver)
    failed, attempted = doctest.testmod(import_module(module), globs={"gapcoref": already_loaded})
    assert attempted
    assert not failed
