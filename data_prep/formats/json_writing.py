"""Writes e2e-coref's JSON lines, keeping the other fields of a document that was read from them."""

from itertools import islice
from typing import Any

from gapcoref.data_prep.core.documents import Document
from gapcoref.data_prep.formats.conventions import NAME_AND_PART, genre_of, name_and_part
from gapcoref.data_prep.formats.json_dialects import NAME_KEYS, JsonSource
from gapcoref.data_prep.formats.jsonlines import json_line


def format_json(document: Document) -> str:
    source = document.source
    fields, key = source if isinstance(source, JsonSource) else (_fields(document), "clusters")
    name = {} if fields.keys() & set(NAME_KEYS) else {"doc_key": document.key}
    clusters = [[[int(start), int(end)] for start, end in cluster] for cluster in document.clusters]
    return json_line(fields | name | {key: clusters})


def _fields(document: Document) -> dict[str, Any]:
    def by_sentence(values: Any) -> list[list[Any]]:
        rest = iter(values)
        return [list(islice(rest, len(words))) for words in document.sentences]

    with_part = f"{document.name}_{document.part}"
    key = with_part if NAME_AND_PART.fullmatch(with_part) else document.key
    fields: dict[str, Any] = {
        "doc_key": key,
        "sentences": document.sentences,
        "speakers": by_sentence(own or "-" for own in document.speakers or [""] * len(document.words)),
        "clusters": [],
    }
    if name_and_part(key, None) != (document.name, document.part):
        fields["part"] = document.part
    if document.genre != genre_of(document.name):
        fields["genre"] = document.genre
    if document.space_after is not None:
        fields["space_after"] = by_sentence(map(bool, document.space_after))
    return fields
