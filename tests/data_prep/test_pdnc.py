import pytest

from gapcoref.data_prep.corpora.pdnc import load_novels
from gapcoref.data_prep.corpora.quoted_corpora import quoted_passages
from gapcoref.data_prep.utilities.errors import InputError


def test_a_quotation_has_its_parts_and_its_people(shared):
    gambler, sign = load_novels("pdnc:dev")
    assert (len(gambler.quotations), len(sign.quotations)) == (767, 640)
    first, second, _, split = gambler.quotations[:4]
    assert [gambler.text[slice(*span)] for span in second.spans] == ["I have no money for gambling,"]
    assert (second.speaker, second.addressees) == ("Alexis Ivanovitch", ("The General",))
    assert len(split.spans) == 2
    assert {gambler.text[slice(*span)]: who for span, who in first.mentions.items()} == dict.fromkeys(
        ("you", "your"), ("Alexis Ivanovitch",)
    )
    (narrator,) = (own for own in sign.characters if own.is_narrator)
    assert narrator == ("Dr. Watson", {"Watson", "Dr. Watson"}, "M", "major", True)


def test_speakers_go_by_their_main_names(shared):
    novels = {novel.name: novel for novel in load_novels("pdnc:train")}
    assert len(novels) == 16
    for novel in novels.values():
        assert {own.speaker for own in novel.quotations} <= {None, *(own.name for own in novel.characters)}
    assert sum(own.speaker is None for own in novels["APassageToIndia"].quotations) == 41


def test_there_is_no_test_split():
    with pytest.raises(InputError, match="pdnc:train and pdnc:dev"):
        load_novels("pdnc:test")


def test_a_passage_has_the_labels_of_the_quotations_that_we_find(shared):
    gambler, _ = load_novels("pdnc:dev")
    text = next(quoted_passages(gambler._replace(text=gambler.text[:2700])))
    _, second, _ = text.speakers
    assert text.document.text_of(second) == '" I have no money for gambling , "'
    assert (text.speakers[second], text.addressees[second]) == ("Alexis Ivanovitch", ("The General",))
    assert {text.document.text_of(span) for span in text.entities} == {"you", "your"}
