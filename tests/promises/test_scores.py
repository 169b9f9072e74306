"""Answer files get the scores, and the JSON keys, that release 0.1.0 gave them."""

import pytest

import gapcoref

from . import observing as see
from .observing import RELEASE, differences

GOLDEN = see.recorded("scores")
pytestmark = pytest.mark.filterwarnings("ignore:the response has . singletons")


@pytest.mark.parametrize("command", see.SCORINGS)
def test_the_command(cli, command, monkeypatch):
    monkeypatch.chdir(RELEASE)
    assert differences(GOLDEN[command], see.json_of(cli, *command.split())) == []


def test_the_function():
    clusters = gapcoref.score(see.KEY, RELEASE / "first.jsonl", per_document=True, intervals=True)
    rows = gapcoref.score(see.GAP_KEY, RELEASE / "first.csv", group_by="Pronoun", intervals=True)
    assert differences(GOLDEN[see.SCORINGS[0]], clusters.to_json()) == []
    assert differences(GOLDEN[see.SCORINGS[2]], rows.to_json()) == []


@pytest.mark.parametrize("new", [{}, {"a": [1]}, {"a": [2, 0.5]}, {"a": [1, 0.52]}, {"a": [1, None]}, None])
def test_the_comparison_allows_more_keys_and_rounding_and_nothing_else(new):
    old = {"a": [1, 0.5]}
    assert differences(old, {"a": [1, 0.501], "b": 0}, 0.01) == []
    assert len(differences(old, new, 0.01)) == 1
