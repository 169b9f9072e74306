"""JSON lines: e2e-coref's tokenised documents, or clusters over raw text as `resolve` prints them."""

import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from gapcoref.data_prep.documents import Cluster, Document, Span
from gapcoref.data_prep.errors import InputError, warn
from gapcoref.data_prep.formats.conventions import genre_of, known_speakers, name_from_path, unescape
from gapcoref.data_prep.gap import TextClusters, TextSpan
from gapcoref.data_prep.text_files import FilePath
from gapcoref.data_prep.wording import CONTROLS

JSON_START = re.compile(r'\s*(?:(?:\[\s*)?\{\s*["\'}]|\[\s*\]\s*$)')
_BETWEEN_VALUES = re.compile(r"[\s\ufeff]*")
NAME_AND_PART = re.compile(r"([a-z]{2}/.*_[0-9]{4}|[0-9]+_.*_brat)_([0-9]{1,3})")
"""e2e-coref appends the part to the names of OntoNotes and LitBank, even where it is 0."""
_PREDICTED = "predicted_clusters"


@dataclass(frozen=True)
class JsonSource:
    fields: dict[str, Any]


def parse_json(text: str, path: FilePath) -> list[Document] | list[TextClusters]:
    objects = list(json_objects(text, path))
    tokenised = bool(objects) and ("sentences" in objects[0][1] or "text" not in objects[0][1])
    items: list[Any] = []
    for number, (line, fields) in enumerate(objects, 1):
        unnamed = name_from_path(path) + (f"-{number}" if len(objects) > 1 else "")
        try:
            items.append(_document(fields, unnamed) if tokenised else _text_clusters(fields))
        except InputError as error:
            raise InputError(error.cause, path, line) from None
    if tokenised and any(_PREDICTED in fields and fields.get("clusters") for _, fields in objects):
        warn(f'{os.fspath(path)} has both "clusters" and "{_PREDICTED}"; reading "{_PREDICTED}"')
    return items


def json_objects(text: str, path: FilePath) -> Iterator[tuple[int, dict[str, Any]]]:
    """Also reads objects that are indented over several lines, or gathered in a list."""
    decoder = json.JSONDecoder()
    if "\n" not in text:
        text = text.replace("\r", "\n")
    line, start, end = 1, 0, 0
    while (gap := _BETWEEN_VALUES.match(text, end)) and gap.end() < len(text):
        line, start = line + text.count("\n", start, gap.end()), gap.end()
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            place = f"column {error.colno}" + (f" of line {error.lineno}" if error.lineno != line else "")
            cause = f"not valid JSON at {place}: {error.msg.removesuffix(' at')}"
            raise InputError(cause, path, line) from None
        except (ValueError, RecursionError):
            raise InputError("the JSON is nested too deeply or holds too long a number", path, line) from None
        for fields in value if isinstance(value, list) else [value]:
            if not isinstance(fields, dict):
                raise InputError(f"expected a JSON object, but found {_shown(fields)}", path, line)
            yield line, fields


def _shown(value: Any) -> str:
    # Piece by piece, since the whole may be huge or nested too deeply to encode.
    return "".join(islice(json.JSONEncoder(ensure_ascii=False).iterencode(value), 60))[:60]


def _is_list_of(value: Any, kind: type) -> bool:
    return isinstance(value, list) and all(type(item) is kind for item in value)


def _identifier(fields: dict[str, Any], *keys: str) -> str | None:
    key = next((key for key in keys if fields.get(key) is not None), None)
    if key is not None and type(fields[key]) not in (str, int):
        raise InputError(f'"{key}" must be a string, but is {_shown(fields[key])}')
    return None if key is None else str(fields[key])


def _document(fields: dict[str, Any], unnamed: str) -> Document:
    if "subtoken_map" in fields:
        raise InputError('"subtoken_map" shows that the sentences are word pieces; give whole words')
    sentences = fields.get("sentences")
    if sentences is None:
        raise InputError(f'there is no "sentences" or "text" among the keys {_shown(list(fields))}')
    if not _is_list_of(sentences, list) or not all(_is_list_of(words, str) for words in sentences):
        raise InputError('"sentences" must be lists of words, such as [["She", "left", "."]]')
    lengths = [len(words) for words in sentences]
    name, part = name_and_part(
        _identifier(fields, "doc_key", "doc_id", "id", "ID") or unnamed, fields.get("part")
    )
    speakers = _per_word(fields, "speakers", str, lengths)
    genre = fields.get("genre")
    return Document(
        name=name,
        part=part,
        genre=genre if genre and isinstance(genre, str) else genre_of(name),
        sentences=tuple(unescape(words) for words in sentences if words),
        clusters=_word_clusters(fields, sum(lengths)),
        speakers=known_speakers(speakers or ()),
        space_after=_per_word(fields, "space_after", bool, lengths),
        source=JsonSource(fields),
    )


def name_and_part(key: str, part: Any) -> tuple[str, int]:
    if type(part) is int and part >= 0:
        return key.removesuffix(f"_{part}") if part else key, part
    found = NAME_AND_PART.fullmatch(key)
    return (found[1], int(found[2])) if found else (key, 0)


def _per_word(fields: dict[str, Any], key: str, kind: type, lengths: list[int]) -> tuple[Any, ...] | None:
    values = fields.get(key)
    if values is None or (_is_list_of(values, list) and not any(values)):
        return None
    if _is_list_of(values, list) and [len(row) for row in values] == lengths:
        values = list(chain.from_iterable(values))
    if kind is str and isinstance(values, list):
        values = ["" if value is None else str(value) if type(value) is int else value for value in values]
    if not _is_list_of(values, kind) or len(values) != sum(lengths):
        one = "a string" if kind is str else "true or false"
        raise InputError(f'"{key}" must have the shape of "sentences", with {one} for each word')
    return tuple(values)


def cluster_key(fields: dict[str, Any]) -> str:
    """e2e-coref's predictions keep the gold clusters beside them, which must not be scored as a response."""
    return _PREDICTED if _PREDICTED in fields else "clusters"


def _word_clusters(fields: dict[str, Any], length: int) -> tuple[Cluster, ...]:
    key = cluster_key(fields)
    clusters = [] if fields.get(key) is None else fields[key]
    if not _is_list_of(clusters, list):
        raise InputError(f'"{key}" must be lists of mentions, such as [[[0, 1], [5, 5]]]')
    return tuple(
        tuple(sorted(_word_span(span, length) for span in cluster)) for cluster in clusters if cluster
    )


def _word_span(mention: Any, length: int) -> Span:
    if (span := _two_numbers(mention)) is None:
        raise InputError(f"a mention must be [first word, last word], but one is {_shown(mention)}")
    if not 0 <= span[0] <= span[1] < length:
        raise InputError(
            f"the mention {list(span)} is not within words 0 to {length - 1} (ends are inclusive)"
        )
    return span


def _two_numbers(pair: Any) -> tuple[int, int] | None:
    """Data frames and forms turn 3 into 3.0 or "3"."""
    if not isinstance(pair, list) or len(pair) != 2:
        return None
    if type(pair[0]) is int and type(pair[1]) is int:
        return pair[0], pair[1]
    first, second = (re.fullmatch(r"([0-9]{1,12})(?:\.0)?", _shown(number).strip('"')) for number in pair)
    return (int(first[1]), int(second[1])) if first and second else None


def _text_clusters(fields: dict[str, Any]) -> TextClusters:
    text, clusters = fields.get("text"), fields.get("clusters")
    if not isinstance(text, str) or not isinstance(clusters, list):
        raise InputError('each line needs a "text" and its "clusters", or tokenised "sentences"')
    mentions = [cluster.get("mentions") if isinstance(cluster, dict) else cluster for cluster in clusters]
    if not _is_list_of(mentions, list):
        raise InputError('each cluster needs a list of "mentions"')
    spans = tuple(tuple(_text_span(mention, text) for mention in cluster) for cluster in mentions if cluster)
    return TextClusters(_identifier(fields, "id", "ID"), text, spans)


def _text_span(mention: Any, text: str) -> TextSpan:
    ends = [mention.get("start"), mention.get("end")] if isinstance(mention, dict) else mention
    if (span := _two_numbers(ends)) is None:
        raise InputError(f'a mention needs a "start" and an "end", but one is {_shown(mention)}')
    start, end = span
    if not 0 <= start < end <= len(text):
        raise InputError(f"the mention {ends} is not within the text's {len(text)} characters")
    if isinstance(mention, dict) and mention.get("text", text[start:end]) != text[start:end]:
        raise InputError(
            f"the mention at {ends} is {_shown(mention['text'])}, "
            f"but the text there is {_shown(text[start:end])}"
        )
    return TextSpan(start, end)


def format_json(document: Document) -> str:
    fields = dict(document.source.fields) if isinstance(document.source, JsonSource) else _fields(document)
    if not fields.keys() & {"doc_key", "doc_id", "id", "ID"}:
        fields["doc_key"] = document.key
    fields[cluster_key(fields)] = [[[int(start), int(end)] for start, end in c] for c in document.clusters]
    return json_line(fields)


def json_line(data: object, *, ensure_ascii: bool = False) -> str:
    """One line of valid JSON. It has no NaN or Infinity, so these become null."""
    try:
        line = json.dumps(data, ensure_ascii=ensure_ascii, allow_nan=False)
    except ValueError:
        finite = json.loads(json.dumps(data), parse_constant=lambda _: None)
        line = json.dumps(finite, ensure_ascii=ensure_ascii)
    return CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", line) + "\n"


def json_text(data: object) -> str:
    """Indented, and in ASCII, which every console can show."""
    return json.dumps(data, indent=2, allow_nan=False)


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
