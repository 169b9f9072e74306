"""The document formats share these conventions: genres in names, treebank escapes and unknown speakers."""

import re
from collections.abc import Iterable
from pathlib import Path

from gapcoref.data_prep.utilities.text_files import FilePath

ONTONOTES_GENRES = ("bc", "bn", "mz", "nw", "pt", "tc", "wb")
UNKNOWN_WORD = "[UNK]"
"""This is what is left of a word that BERT's vocabulary cannot spell."""
NAME_AND_PART = re.compile(r"([a-z]{2}/.*_[0-9]{4}|[0-9]+_.*_brat)_([0-9]{1,3})")
"""e2e-coref appends the part to the names of OntoNotes and LitBank, even where it is 0."""

_GUM_NAME = re.compile(r"(?:GUM|GENTLE|AMALGUM)_([a-z]+)_")
_LITBANK_NAME = re.compile(r"\d+_.+_brat")
_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
_BRACKET = re.compile("|".join(_BRACKETS))
_SPOKEN_STOPS = {"/.": ".", "/?": "?", "/-": "-"}
_NOBODY = ("-", "_")


def genre_of(name: str) -> str:
    if gum := _GUM_NAME.match(name):
        return gum[1]
    if (folder := name.partition("/")[0]) in ONTONOTES_GENRES:
        return folder
    return "fiction" if _LITBANK_NAME.fullmatch(name) else ""


def name_from_path(path: FilePath) -> str:
    """Names a document that its file leaves unnamed."""
    return Path(Path(path).name.removesuffix(".gz")).stem


def name_and_part(key: str, part: object) -> tuple[str, int]:
    if type(part) is int and part >= 0:
        return key.removesuffix(f"_{part}") if part else key, part
    found = NAME_AND_PART.fullmatch(key)
    return (found[1], int(found[2])) if found else (key, 0)


def unescape(words: Iterable[str]) -> tuple[str, ...]:
    return tuple(
        _BRACKET.sub(lambda found: _BRACKETS[found[0]], word)
        if "B-" in word
        else _SPOKEN_STOPS.get(word, word)
        for word in words
    )


def known_speakers(speakers: Iterable[str]) -> tuple[str, ...] | None:
    known = tuple("" if speaker in _NOBODY else speaker for speaker in speakers)
    return known if any(known) else None
