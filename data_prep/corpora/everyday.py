"""The package's own corpus of short everyday texts, model-written and model-labelled."""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from gapcoref.data_prep.core.documents import Document
from gapcoref.data_prep.core.gap import TextSpan
from gapcoref.data_prep.english.pronoun_forms import with_genders_swapped
from gapcoref.data_prep.formats.raw_text import TextClusters, as_documents
from gapcoref.data_prep.text.tokenising import tokenise

FOLDER = Path(__file__).with_name("everyday_texts")
_DEV_ONE_IN = 10
_WITH_TWINS = "roles"
"""In this file only pronouns have a gender, and all are masculine."""
_BRACKET = re.compile(r"(\[|\]\d)")


def everyday_documents(split: str) -> list[Document]:
    """A text and its feminine twin are in one split."""
    documents = []
    for path in sorted(FOLDER.glob("*.txt")):
        lines = enumerate(with_splits(path.read_text(encoding="utf-8").splitlines()), 1)
        own = as_documents(
            labelled(f"{path.stem}-{number}", line) for number, (line, its) in lines if its == split
        )
        documents += [*own, *map(feminine_twin, own)] if path.stem == _WITH_TWINS else own
    return documents


def with_splits(lines: Iterable[str]) -> Iterator[tuple[str, str]]:
    """An indented line goes with the line above. Any other goes by its own hash, so new lines move none."""
    split = "train"
    for line in lines:
        if not line.startswith(" "):
            split = "train" if zlib.crc32(line.encode()) % _DEV_ONE_IN else "dev"
        yield line.strip(), split


def labelled(name: str, line: str) -> TextClusters:
    """`[words]1` is a mention of entity 1, and ` ¶ ` ends a heading or a list item."""
    text, opened, entities = "", [], defaultdict(list)
    for part in _BRACKET.split(line.replace(" ¶ ", "\n")):
        if part == "[":
            opened.append(len(text))
        elif _BRACKET.fullmatch(part):
            entities[part].append(TextSpan(opened.pop(), len(text)))
        else:
            text += part
    words = tokenise(text)
    sentences = tuple(own for part in text.split("\n") for own in tokenise(part).document.sentences)
    words = replace(words, document=replace(words.document, sentences=sentences))
    return TextClusters(name, text, tuple(map(tuple, entities.values())), tokenised=words)


def feminine_twin(document: Document) -> Document:
    return replace(with_genders_swapped(document), name=f"{document.name}-she", source=None)
