"""What the document formats share: genres in names, treebank escapes and unknown speakers."""

import re
from collections.abc import Iterable
from pathlib import Path

from gapcoref.data_prep.text_files import FilePath

ONTONOTES_GENRES = ("bc", "bn", "mz", "nw", "pt", "tc", "wb")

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
    """The name of a document that its file leaves unnamed."""
    return Path(Path(path).name.removesuffix(".gz")).stem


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
