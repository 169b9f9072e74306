"""The Wikipedia text of three datasets, without their labels: Quoref, Re-DocRED and FreshWiki."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from gapcoref.data_prep.core.documents import Document
from gapcoref.data_prep.formats.prose_files import cut_passages
from gapcoref.data_prep.text.reading import read_text
from gapcoref.data_prep.text.tokenising import spell_out
from gapcoref.data_prep.utilities import text_files

_CITATION = re.compile(r"\[\d+\]")


def wikipedia_passages(files: Sequence[Path], folder: Path) -> list[Document]:
    """Each passage is named by its file's path in `folder` and its text's number in that file."""
    passages: list[Document] = []
    for file in files:
        for number, text in enumerate(dict.fromkeys(_texts(file)), 1):
            whole, _ = read_text(text, "auto")
            passages += cut_passages(whole.document, f"{file.relative_to(folder).as_posix()}#{number}")
    return passages


def _texts(file: Path) -> Iterator[str]:
    text = text_files.read_text(file)
    if file.suffix == ".txt":  # FreshWiki: the title, and then the article with its citation marks.
        yield _CITATION.sub("", text.partition("\n")[2])
    elif file.name.startswith("quoref"):
        for article in json.loads(text)["data"]:
            yield from (paragraph["context"] for paragraph in article["paragraphs"])
    else:  # Re-DocRED has only tokens.
        for article in json.loads(text):
            yield spell_out(Document("", tuple(map(tuple, article["sents"]))))[0]
