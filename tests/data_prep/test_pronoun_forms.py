import pytest

from gapcoref.data_prep.english.gendered_words import has_gender
from gapcoref.data_prep.english.pronoun_forms import (
    HE_OR_SHE,
    neopronouns,
    with_pronouns,
    with_they_for_neopronouns,
)
from gapcoref.data_prep.text.tokenising import tokenise


def test_a_gender_in_the_meaning_is_told_from_a_stereotype():
    assert all(map(has_gender, ["aunt", "Waiter", "salesman", "mother-in-law", "Mrs.", "ballerina"]))
    assert not any(map(has_gender, ["nurse", "mechanic", "midwife", "human", "shaman", "person", "witness"]))


@pytest.mark.parametrize("source", [0, 1])
def test_a_text_and_its_twin_are_reworded_alike(source):
    twins = (
        "He told him that his coat was his , and hid it himself .",
        "She told her that her coat was hers , and hid it herself .",
    )
    document = tokenise(twins[source]).document
    pronouns = [at for at, word in enumerate(document.words) if word.lower() in HE_OR_SHE]
    found = [" ".join(with_pronouns(document, dict.fromkeys(pronouns, form)).words) for form in ("he", "she")]
    assert tuple(found) == twins


def test_an_auxiliary_follows_they_into_the_singular():
    document = tokenise("They were late.").document
    assert with_pronouns(document, {0: "she"}).words == ("She", "was", "late", ".")


def test_neopronouns_are_encoded_as_they():
    document = tokenise("Xe lost xyr keys, so I let faer in and took faer coat.").document
    expected = "They lost their keys , so I let them in and took their coat ."
    assert " ".join(with_they_for_neopronouns(document).words) == expected


@pytest.mark.parametrize(
    "text",
    [
        "The fae danced.",
        "I've seen 'em, vis-à-vis the rest.",
        "Fae left, and I followed Fae.",
        "Knock at ze door.",
        "Use a margin of 2 em or an em dash.",
        "EY audits ver 2.",
    ],
)
def test_other_words_are_not_taken_for_neopronouns(text):
    assert neopronouns(tokenise(text).document) == []
