"""The Project Dialogism Novel Corpus: whole novels, with who says each quotation to whom, and the cast."""

import csv
import io
import re
from ast import literal_eval
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from gapcoref.data_prep.core.gap import TextSpan
from gapcoref.data_prep.corpora.download import fetch, manifest
from gapcoref.data_prep.utilities.errors import InputError
from gapcoref.data_prep.utilities.text_files import read_text

_DEV = ("TheGambler", "TheSignOfTheFour")
_NARRATOR = {"_narr", "Narr"}


class Character(NamedTuple):
    name: str
    aliases: frozenset[str]
    """With the main name. The corpus capitalises every word: "The General"."""
    gender: str
    """`F` or `M`; `U` if it is unknown, and `X` if it is not labelled."""
    category: str
    """`major`, `intermediate` or `minor`."""
    is_narrator: bool


class Quotation(NamedTuple):
    """People are given by their main names."""

    spans: tuple[TextSpan, ...]
    """Without the marks. There are several if "she said" splits it."""
    speaker: str | None
    """None for a crowd, and where the annotators could not tell."""
    addressees: tuple[str, ...]
    mentions: dict[TextSpan, tuple[str, ...]]
    """The characters whom its names and its "you" mean."""


class Novel(NamedTuple):
    name: str
    text: str
    quotations: list[Quotation]
    """In the order of the text."""
    characters: list[Character]


def load_novels(name: str) -> list[Novel]:
    """`pdnc:train` or `pdnc:dev`."""
    if name not in ("pdnc:train", "pdnc:dev"):
        raise InputError(f"there is no dataset {name!r}; the splits are pdnc:train and pdnc:dev")
    root = fetch("pdnc")
    folders = sorted({(root / file.path).parent for file in manifest()["pdnc"]})
    return [read_novel(folder) for folder in folders if (folder.name in _DEV) == (name == "pdnc:dev")]


def read_novel(folder: Path) -> Novel:
    characters = [
        _character(row) for row in _rows(folder / "character_info.csv") if row["Main Name"][0] != "_"
    ]
    # Some rows give a speaker by an alias.
    main_names = {alias: own.name for own in characters for alias in own.aliases}
    main_names |= {own.name: own.name for own in characters}
    quotations = [_quotation(row, main_names) for row in _rows(folder / "quotation_info.csv")]
    quotations.sort(key=lambda own: own.spans)
    return Novel(folder.name, read_text(folder / "novel_text.txt"), quotations, characters)


def _rows(path: Path) -> Iterator[dict[str, str]]:
    return csv.DictReader(io.StringIO(read_text(path), newline=""))


def _character(row: Mapping[str, str]) -> Character:
    names = {name.strip() for name in (row["Main Name"], *literal_eval(row["Aliases"]))}
    is_narrator = not names.isdisjoint(_NARRATOR)
    return Character(
        row["Main Name"].strip(), frozenset(names - _NARRATOR), row["Gender"], row["Category"], is_narrator
    )


def _quotation(row: Mapping[str, str], main_names: Mapping[str, str]) -> Quotation:
    def people(names: Iterable[str]) -> tuple[str, ...]:
        return tuple(main_names.get(name, name) for name in map(str.strip, names) if name[:1] != "_")

    spans, meant = (
        list(chain(*literal_eval(row[key]))) for key in ("mentionSpansList", "mentionEntitiesList")
    )
    # In a few rows the two lists do not line up.
    mentions = zip(spans, meant, strict=True) if len(spans) == len(meant) else ()
    return Quotation(
        tuple(TextSpan(*span) for span in literal_eval(row["quoteByteSpans"])),
        next(iter(people([row["speaker"]])), None),
        people(literal_eval(row["addressees"])),
        {TextSpan(*span): people(names) for span, names in mentions},
    )


def name_key(name: str) -> str:
    """Equal for an alias and its use in the text: "The General" and "the General's"."""
    return " ".join(word for word in re.findall(r"[^\W_]+", name.lower()) if word not in ("the", "s"))
