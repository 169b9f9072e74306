"""Tokenised texts with their quotations' speakers: LitBank, and passages of PDNC's novels."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import accumulate
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from gapcoref.data_prep.core.documents import Document, Span
from gapcoref.data_prep.corpora.datasets import load_documents
from gapcoref.data_prep.corpora.download import fetch
from gapcoref.data_prep.corpora.pdnc import Novel
from gapcoref.data_prep.formats.prose_files import cut_passages
from gapcoref.data_prep.text import reading
from gapcoref.data_prep.text.quotations import find_quotations
from gapcoref.data_prep.text.tokenising import TokenisedText
from gapcoref.data_prep.utilities.errors import InputError
from gapcoref.data_prep.utilities.text_files import read_text


class QuotedDocument(NamedTuple):
    document: Document
    speakers: dict[Span, str]
    """The entity that says each quotation."""
    entities: dict[Span, str]
    """The entity of each mention."""
    addressees: Mapping[Span, tuple[str, ...]] = MappingProxyType({})
    """Of the quotations for which the corpus gives them."""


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


def quoted_passages(novel: Novel) -> Iterator[QuotedDocument]:
    """With the quotations as we find them. The only mentions are those that PDNC marks, inside quotations."""
    whole, _ = reading.read_text(novel.text, "plain")
    said = {
        at: quotation
        for quotation in novel.quotations
        for first, last in filter(None, map(whole.word_span, quotation.spans))
        for at in range(first, last + 1)
    }
    start = 0
    for document in cut_passages(whole.document, novel.name):
        text = TokenisedText(document, whole.offsets[start : start + len(document.words)])
        speakers, entities, addressees, end = {}, dict[Span, str](), {}, -1
        for span in find_quotations(document):
            if span[0] > end and (own := said.get(start + sum(span) // 2)):
                end = span[1]
                speakers[span], addressees[span] = own.speaker or f"unknown {span[0]}", own.addressees
                mentions = {text.word_span(at): who for at, who in own.mentions.items()}
                entities |= {at: who[0] for at, who in mentions.items() if at and len(who) == 1}
        yield QuotedDocument(document, speakers, entities, addressees)
        start += len(document.words)
