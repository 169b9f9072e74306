"""Which names are one person, with capitals in place of the tagger: no model is read."""

from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from e2e_coref.mentions.mention import Name
from e2e_coref.names.scorer import NameScorer, shipped_coefficients
from e2e_coref.names.uses import uses_of_names
from e2e_coref.speakers.speech import Speech
from gapcoref.data_prep.text.reading import read_text
from gapcoref.training.names import fitted


def uses_in(text):
    document = read_text(text, "auto")[0].document
    return uses_of_names(Speech(document), [word.istitle() for word in document.words])


def groups_in(text, kind):
    uses, groups = uses_in(text), {}
    for name, first in NameScorer(uses, shipped_coefficients(kind)).groups(uses).items():
        groups.setdefault(first, []).append(" ".join([name.title, *name.words]).strip())
    return [", ".join(own) for own in groups.values()]


def test_what_is_noted_of_a_name():
    uses = uses_in('"come, Ann de Witt," said Tom, and he left.\n\nso Ann de Witt and Tom went.')
    ann, tom = uses[Name("", ("ann", "de", "witt"))], uses[Name("", ("tom",))]
    assert (len(uses), ann.called, ann.narrated, tom.narrated) == (2, {1}, {2}, {1, 2})
    assert (len(ann.sentences & tom.sentences), ann.pronouns, tom.pronouns) == (1, {}, {False: 1})


@pytest.mark.parametrize("kind", ["open", "novels"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            'Clara Finch rose, for she was late.\n\n"wait, Miss Finch," said Nora.\n\nClara said she would.',
            ["clara finch, miss finch, clara", "nora"],
        ),
        ("Mr. Finch read.\n\nMrs. Finch talked.\n\n" * 9, ["mr finch", "mrs finch"]),
        ("Paul Smith sued Eric Smith.\n\nEric won.", ["paul smith", "eric smith, eric"]),
    ],
)
def test_groups_of_names(text, expected, kind):
    assert groups_in(text, kind) == expected


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["Mr.", "Miss", "Colonel", "Ann", "Li", "de", "she", '"', ",", ".", "\n\n"])))
def test_the_order_of_a_pair_makes_no_difference(words):
    uses = uses_in(" ".join(words))
    forwards, backwards = (NameScorer(uses, shipped_coefficients("novels")) for _ in range(2))
    for one, other in permutations([*uses, Name("", ("unused",))], 2):
        assert forwards.log_odds(one, other) == backwards.log_odds(other, one)
    assert forwards.groups(uses).keys() == uses.keys()


def test_a_fit_gives_the_log_odds_of_the_labels():
    pairs = [({"a": 1}, n % 4 > 0) for n in range(400)] + [({"b": 1}, n % 4 == 0) for n in range(400)]
    assert fitted(pairs) == pytest.approx({"a": 1.1, "b": -1.1}, abs=0.02)
