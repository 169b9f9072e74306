from dataclasses import replace

import pytest

from data_prep.quotations import find_quotations
from data_prep.tokenising import tokenise


def speeches(document):
    found, turns = find_quotations(document), {}
    for word, quoted, turn in zip(document.words, *found, strict=True):
        if quoted and word.isalpha():
            turns.setdefault(turn, []).append(word)
    return [" ".join(words) for words in turns.values()]


@pytest.mark.parametrize(("opening", "closing"), ['""', "“”", "‘’", "''"])
def test_an_interrupted_speaker_keeps_the_turn(opening, closing):
    text = "<Come,> said Emma, <let us go.> He rose. He frowned. <No.> <Why not?>"
    document = tokenise(text.replace("<", opening).replace(">", closing)).document
    assert speeches(document) == ["Come let us go", "No", "Why not"]


def test_marks_are_read_without_recorded_spacing():
    document = tokenise('She said, "I am here." He said, "So am I."').document
    assert speeches(replace(document, space_after=None)) == ["I am here", "So am I"]


def test_an_apostrophe_opens_and_closes_nothing():
    assert speeches(tokenise("The girls' school is John's.").document) == []
    assert speeches(tokenise("‘The girls’ school is shut,’ he said.").document) == [
        "The girls school is shut"
    ]


def test_a_mark_that_is_never_closed_does_not_swallow_the_text():
    found = find_quotations(tokenise("“" + "It rained. " * 300).document)
    assert sum(found.quoted) == 401
