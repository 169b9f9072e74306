"""The answers of the shipped models. Only a new model may change them; see record.py."""

import pytest

import gapcoref

from . import observing as see
from .observing import differences

GOLDEN = see.recorded("shipped_models")
TOLERANCE = 0.005


@pytest.fixture(scope="module", params=["base", "fast"])
def model(request):
    return request.param


@pytest.fixture(scope="module")
def resolver(model):
    return see.shared_resolver(model)


def test_clusters_and_rewrites(model, resolver):
    assert differences(GOLDEN[model]["answers"], see.answers(resolver), TOLERANCE) == []


def test_choices(model, resolver):
    assert differences(GOLDEN[model]["choices"], see.choices(resolver), TOLERANCE) == []


def test_the_litbank_scheme():
    assert differences(GOLDEN["fiction"], see.fiction("base"), TOLERANCE) == []


def test_int8_keeps_the_confident_links(model):
    golden = GOLDEN[model]["int8"]
    assert any(clusters for clusters, _ in golden.values())
    assert see.links(gapcoref.load(model, precision="int8"), list(golden)) == golden


def test_scores_on_the_samples(cli, model):
    assert differences(GOLDEN[model]["evaluations"], see.evaluations(cli, model), TOLERANCE) == []


def test_a_text_that_is_read_in_blocks():
    assert differences(GOLDEN["long"], see.long_answer(see.shared_resolver("fast"))) == []


@pytest.mark.parametrize("name", ["large", "base_open"])
def test_the_other_models(name):
    assert differences(GOLDEN[name], see.one_answer(name), TOLERANCE) == []
