"""LitBank's quotations and their speakers."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from gapcoref.data_prep.core.documents import Document, Span
from gapcoref.data_prep.corpora.datasets import load_documents
from gapcoref.data_prep.corpora.download import fetch
from gapcoref.data_prep.utilities.errors import InputError
from gapcoref.data_prep.utilities.text_files import read_text


class QuotedDocument(NamedTuple):
    document: Document
    speakers: dict[Span, str]
    """The entity that says each quotation."""
    entities: dict[Span, str]
    """The entity of each mention."""


def load_quoted(name: str) -> list[QuotedDocument]:
    if not name.startswith("litbank:"):
        raise InputError("only the splits of litbank mark quotations and their speakers", name)
    documents = load_documents(name)
    quotations, mentions = fetch("quotations") / "quotations/tsv", fetch("entity_types") / "coref/tsv"
    return [
        QuotedDocument(
            document,
            dict(_labelled(document, quotations, "QUOTE", "ATTRIB")),
            dict(_labelled(document, mentions, "MENTION", "COREF")),
        )
        for document in documents
    ]


def _labelled(document: Document, folder: Path, span_row: str, entity_row: str) -> Iterator[tuple[Span, str]]:
    """A span that no row gives an entity is one by itself."""
    starts = list(accumulate(map(len, document.sentences), initial=0))
    rows: dict[str, dict[str, list[str]]] = defaultdict(dict)
    for line in filter(None, read_text(folder / f"{document.name}.ann").splitlines()):
        kind, key, *fields = line.split("\t")
        rows[kind][key] = fields
    for key, fields in rows[span_row].items():
        first_sentence, first, last_sentence, last = map(int, fields[:4])
        span = starts[first_sentence] + first, starts[last_sentence] + last
        yield span, rows[entity_row].get(key, [key])[0]
