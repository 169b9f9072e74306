"""Writes e2e-coref's JSON lines, keeping the other fields of a document that was read from them."""

import json
import re
from itertools import islice
from typing import Any

from data_prep.documents import Document
from data_prep.formats.conventions import genre_of
from data_prep.formats.jsonlines import NAME_AND_PART, JsonSource, cluster_key, name_and_part


def format_json(document: Document) -> str:
    fields = dict(document.source.fields) if isinstance(document.source, JsonSource) else _fields(document)
    if not fields.keys() & {"doc_key", "doc_id", "id", "ID"}:
        fields["doc_key"] = document.key
    fields[cluster_key(fields)] = [[[int(start), int(end)] for start, end in c] for c in document.clusters]
    # Some readers break lines at Unicode's separators, and UTF-8 cannot hold a lone surrogate.
    line = json.dumps(fields, ensure_ascii=False)
    return re.sub("[\x85\u2028\u2029\ud800-\udfff]", lambda found: f"\\u{ord(found[0]):04x}", line) + "\n"


def _fields(document: Document) -> dict[str, Any]:
    def by_sentence(values: Any) -> list[list[Any]]:
        rest = iter(values)
        return [list(islice(rest, len(words))) for words in document.sentences]

    with_part = f"{document.name}_{document.part}"
    key = with_part if NAME_AND_PART.fullmatch(with_part) else document.key
    fields: dict[str, Any] = {
        "doc_key": key,
        "sentences": document.sentences,
        "speakers": by_sentence(
            speaker or "-" for speaker in document.speakers or [""] * len(document.words)
        ),
        "clusters": [],
    }
    if name_and_part(key, None) != (document.name, document.part):
        fields["part"] = document.part
    if document.genre != genre_of(document.name):
        fields["genre"] = document.genre
    if document.space_after is not None:
        fields["space_after"] = by_sentence(map(bool, document.space_after))
    return fields
