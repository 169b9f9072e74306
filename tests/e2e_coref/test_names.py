from types import SimpleNamespace

import pytest

from e2e_coref.mentions.mention import Name
from e2e_coref.mentions.names import name_in, name_of


@pytest.mark.parametrize(
    ("phrase", "span"),
    [
        ("anna/PROPN/NNP li/PROPN/NNP", (0, 1)),
        ("Engineers/NOUN/NNS", None),
        ("poor/ADJ/JJ Emma/PROPN/NNP", (1, 1)),
        ("Emma/PROPN/NNP 's/PART/POS father/NOUN/NN", None),
        ("men/NOUN/NNS behind/ADP/IN Tesla/PROPN/NNP", None),
    ],
)
def test_names_follow_the_tags_and_not_the_capitals(phrase, span):
    words, upos, xpos = zip(*(word.split("/") for word in phrase.split()), strict=True)
    lower = [word.lower() for word in words]
    text = SimpleNamespace(
        words=words, lower=lower, upos=upos, xpos=xpos, is_proper=lambda at: upos[at] == "PROPN"
    )
    assert name_in((0, len(words) - 1), text) == span


def test_a_title_stands_only_before_a_name():
    assert name_of(["King", "George"]) == Name("king", ("george",))
    assert name_of(["Carole", "King"]) == Name("", ("carole", "king"))
