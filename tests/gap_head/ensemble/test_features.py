import sys

import numpy as np
import pytest

from e2e_coref.layers.basic import DISTANCE_BUCKETS
from gap_head.ensemble import parsing
from gap_head.ensemble.cues import CUES, cues
from gap_head.ensemble.mention_features import (
    MEASURES,
    SLOTS,
    bucketed,
    measures,
    mention_type,
    slot_vectors,
)
from gapcoref.data_prep.utilities.errors import GapcorefError

TEXT = "[Mary Jones] met {Susan}'s brother in Rome. It rained. Then <she> went home."


def test_each_slot_holds_the_mean_of_its_words(passage_of):
    passage = passage_of(TEXT)
    vectors = slot_vectors(passage, np.eye(17, dtype=np.float32))
    assert dict(zip(SLOTS, (np.flatnonzero(slot).tolist() for slot in vectors[1]), strict=True)) == {
        "head": [1],
        "parent": [2],
        "first": [0],
        "last": [1],
        "second before": [],
        "before": [],
        "after": [2],
        "second after": [3],
        "five before": [],
        "five after": [2, 3, 4, 5, 6],
        "mention": [0, 1],
        "sentence": list(range(9)),
        "document": list(range(17)),
    }
    assert vectors[0, SLOTS.index("five before")].tolist() == pytest.approx([0] * 8 + [0.2] * 5 + [0] * 4)
    assert vectors[0, SLOTS.index("five after")].tolist() == pytest.approx([0] * 14 + [1 / 3] * 3)


def test_measures(passage_of):
    pronoun, a, b = table = measures(passage_of(TEXT))
    assert table.shape == (3, MEASURES)
    # The mentions are Mary Jones, Susan, Susan's brother, Rome, It and she.
    np.testing.assert_allclose(
        a, [0, 0, 1, 0, 0, 0, *bucketed(2), *bucketed(2), *bucketed(4), 0, 0], atol=1e-6
    )
    np.testing.assert_allclose(
        b, [0, 0, 1, 0, 1 / 6, 1, *bucketed(1), *bucketed(2), *bucketed(2), 0, 0], atol=1e-6
    )
    assert (pronoun[0], pronoun[-2]) == (1, 1)
    assert [bucketed(count)[:DISTANCE_BUCKETS].index(True) for count in (0, 4, 5, 7, 8, 63, 64)] == [
        0,
        4,
        5,
        5,
        6,
        8,
        9,
    ]


def test_mention_types(passage_of):
    passage = passage_of("[Mary and Susan] thanked {the nurse} before <she> left.")
    assert [mention_type(passage.parse, span) for span in passage.mentions] == ["pronoun", "list", "nominal"]


def test_cues_are_the_same_for_he_and_she(passage_of):
    feminine, masculine = (cues(passage_of(TEXT.replace("she", word))) for word in ("she", "he"))
    assert feminine.shape == (3, CUES)
    assert np.array_equal(feminine, masculine)
    assert not np.array_equal(feminine[1], feminine[2])


def test_a_cached_parse_is_the_same_parse_and_a_damaged_one_is_made_again(passage_of, tmp_path, monkeypatch):
    monkeypatch.setenv("GAPCOREF_HOME", str(tmp_path))
    fresh = passage_of(TEXT)
    assert not list(tmp_path.iterdir())
    parsing.parse([fresh.example], cached=True)
    [entry] = tmp_path.rglob("*.spacy")
    for contents in (entry.read_bytes(), entry.read_bytes()[:50], b""):
        entry.write_bytes(contents)
        assert parsing.parse([fresh.example], cached=True)[0].parse.to_json() == fresh.parse.to_json()


def test_without_the_parser_the_error_says_how_to_install_it(monkeypatch):
    monkeypatch.setattr(parsing, "_pipeline", parsing._pipeline.__wrapped__)
    monkeypatch.setattr(parsing, "PIPELINE", "en_absent")
    with pytest.raises(GapcorefError, match="python -m spacy download en_absent"):
        parsing.parser_name()
    monkeypatch.setitem(sys.modules, "spacy", None)
    with pytest.raises(GapcorefError, match=r"pip install .*spacy"):
        parsing.parser_name()
