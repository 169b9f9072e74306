"""Reads JSON lines: tokenised documents, or clusters over raw text as `resolve` prints them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, pairwise
from typing import Any

from gapcoref.data_prep.core.documents import Document
from gapcoref.data_prep.core.gap import TextSpan
from gapcoref.data_prep.formats.conventions import known_speakers, name_from_path, unescape
from gapcoref.data_prep.formats.json_dialects import (
    E2E,
    FASTCOREF,
    NAME_KEYS,
    Dialect,
    Fields,
    dialect_of,
    read_record,
)
from gapcoref.data_prep.formats.jsonlines import identifier, is_list_of, json_objects, shown, whole_numbers
from gapcoref.data_prep.formats.raw_text import TextClusters
from gapcoref.data_prep.formats.turns import dialogue_of
from gapcoref.data_prep.text.reading import read_turns
from gapcoref.data_prep.text.tokenising import TokenisedText
from gapcoref.data_prep.utilities.errors import InputError, blaming, warn
from gapcoref.data_prep.utilities.text_files import FilePath

_NAMES_CLUSTERS = re.compile("cluster|coref|chain", re.IGNORECASE)
_NAMES_ANSWERS = re.compile("cluster|coref|chain|pred", re.IGNORECASE)


def parse_json(text: str, path: FilePath, *, need_clusters: bool = True) -> list[Any]:
    """Returns either documents or clusters over raw text."""
    objects = list(json_objects(text, path))
    is_raw = any(_is_over_raw_text(fields) for _, fields in objects)
    items, doubts = [], []
    for number, (line, fields) in enumerate(objects, 1):
        name = name_from_path(path) + (f"-{number}" if len(objects) > 1 else "")
        dialect = FASTCOREF if is_raw else dialect_of(fields) or E2E
        if is_list_of(clusters := fields.get(dialect.clusters), list) and None in chain(*clusters):
            fields[dialect.clusters] = [[own for own in c if own is not None] for c in clusters]
            doubts.append("has null in place of a mention, as fastcoref may write; leaving it out")
        with blaming(path, line):
            if need_clusters and is_raw:
                _refuse_word_offsets(fields)
            item = text_clusters(fields, name) if is_raw else read_record(fields, dialect, name)
            if need_clusters and dialect.clusters not in fields:
                _refuse_unknown_clusters(fields, dialect, is_raw=is_raw)
        items.append(item)
        doubts += _doubts(fields, dialect, item) if need_clusters else ()
    for doubt in dict.fromkeys(doubts):
        warn(f"{path} {doubt}")
    return items


def _is_over_raw_text(fields: Fields) -> bool:
    """Tells whether offsets count characters. Beside words, only `resolve`'s and fastcoref's do."""
    clusters = fields.get("clusters")
    is_ours = isinstance(clusters, list) and any(isinstance(cluster, dict) for cluster in clusters)
    has_words = dialect_of(fields) or "sentences" in fields
    return isinstance(fields.get("text"), str) and (is_ours or FASTCOREF.quotes in fields or not has_words)


def _refuse_word_offsets(fields: Fields) -> None:
    """Maverick's evaluation writes a text beside offsets in words, which would pass for characters."""
    text, clusters = fields.get("text"), fields.get("clusters")
    if not (isinstance(text, str) and is_list_of(clusters, list)):
        return
    spans = [span for mention in chain(*clusters) if (span := whole_numbers(mention, 2))]
    words = [word.span() for word in re.finditer(r"\w+|\S", text)]
    starts, ends = {start for start, _ in words}, {end for _, end in words}
    misfits = sum(start not in starts or end not in ends for start, end in spans)
    if 2 * misfits > len(spans) and max(end for _, end in spans) < len(words):
        raise InputError(
            "these offsets seem to count words, as Maverick's evaluation writes them, and not the characters "
            'of "text"; give the words too, as "sentences" or "tokens"'
        )


def _refuse_unknown_clusters(fields: Fields, dialect: Dialect, *, is_raw: bool) -> None:
    for key, value in fields.items():
        is_named_so = _NAMES_CLUSTERS.search(key) and value and isinstance(value, list | dict)
        if is_named_so or _has_shape_of_clusters(value):
            unit = "characters" if is_raw else "words"
            ends = "exclusive" if dialect.end_is_exclusive else "inclusive"
            form = "[sentence, start, end]" if dialect.counts_in_sentence else "[start, end]"
            raise InputError(
                f"the clusters seem to be under {shown(key)}, a key that we do not know; rename it "
                f'"{dialect.clusters}" if each mention is {form} in {unit} from 0, with the end {ends}'
            )
    if is_raw:
        raise InputError('each line needs a "text" and its "clusters", or tokenised "sentences"')


def _has_shape_of_clusters(value: Any) -> bool:
    clusters = list(value.values()) if isinstance(value, dict) else value
    if not is_list_of(clusters, list) or not any(clusters):
        return False
    first = next(chain(*clusters))
    is_object = isinstance(first, dict) and "start" in first
    return bool(is_object or whole_numbers(first, 2) or whole_numbers(first, 3))


def _doubts(fields: Fields, dialect: Dialect, item: Document | TextClusters) -> Iterator[str]:
    """Yields the signs that the clusters which were read are not the ones meant."""
    known = (dialect.clusters, dialect.same_clusters, dialect.quotes)
    for key in (key for key in fields if key not in known and not key.startswith("input_")):
        if _NAMES_ANSWERS.search(key) and _has_shape_of_clusters(fields[key]):
            yield f'has both {shown(key)} and "{dialect.clusters}"; reading "{dialect.clusters}"'
    quotes = fields.get(dialect.quotes)
    if is_list_of(quotes, list) and all(is_list_of(cluster, str) for cluster in quotes):
        read = map(item.text_of, chain(*item.clusters))
        ours, theirs = ({"".join(unescape(own.split())) for own in side} for side in (read, chain(*quotes)))
        if not ours <= theirs:
            yield f'has mentions whose offsets do not give their "{dialect.quotes}"; reading the offsets'


def text_clusters(fields: Fields, default_name: str) -> TextClusters:
    text, clusters = fields.get("text"), fields.get("clusters", [])
    if not isinstance(text, str) or not isinstance(clusters, list):
        raise InputError('each line needs a "text" and its "clusters", or tokenised "sentences"')
    mentions = [cluster.get("mentions") if isinstance(cluster, dict) else cluster for cluster in clusters]
    if not is_list_of(mentions, list):
        raise InputError('each cluster needs a list of "mentions"')
    spans = tuple(tuple(text_span(mention, text) for mention in cluster) for cluster in mentions if cluster)
    id = identifier(fields, "id", "ID", *NAME_KEYS)
    for own_words in (_given_turns, _given_sentences):
        with suppress(InputError):  # Another tool may mean something else by these keys.
            if tokenised := own_words(fields, text):
                return TextClusters(id, text, spans, default_name, tokenised)
    return TextClusters(id, text, spans, default_name)


def text_span(mention: Any, text: str) -> TextSpan:
    """Reads `[start, end]`, or an object with `start`, `end` and perhaps a `text` to check them by."""
    ends = [mention.get("start"), mention.get("end")] if isinstance(mention, dict) else mention
    if (span := whole_numbers(list(ends) if isinstance(ends, tuple) else ends, 2)) is None:
        raise InputError(f'a mention needs a "start" and an "end", but one is {shown(mention)}')
    start, end = span
    if not 0 <= start < end <= len(text):
        raise InputError(f"the mention {ends} is not within the text's {len(text)} characters")
    if isinstance(mention, dict) and mention.get("text", text[start:end]) != text[start:end]:
        raise InputError(
            f"the mention at {ends} is {shown(mention['text'])}, "
            f"but the text there is {shown(text[start:end])}; was it edited, or normalised to NFD?"
        )
    return TextSpan(start, end)


def _given_turns(fields: Fields, text: str) -> TokenisedText | None:
    turns = fields.get("turns", fields.get("messages"))
    if not is_list_of(turns, dict):
        return None
    speakers, texts, results = dialogue_of([{"speaker": None} | turn for turn in turns])
    if "\n".join(texts) != text:
        return None
    tokenised, _ = read_turns(speakers, texts, others=results)
    known = known_speakers(tokenised.document.speakers or ())
    return replace(tokenised, document=replace(tokenised.document, speakers=known))


def _given_sentences(fields: Fields, text: str) -> TokenisedText | None:
    """Returns the record's own tokenisation, if its words spell its text."""
    if "sentences" not in fields:
        return None
    document = read_record({**fields, "clusters": None}, E2E, "")
    offsets, end = [], 0
    for word in chain(*fields["sentences"]):
        start = text.find(word, end)
        if start < 0 or not word.strip() or text[end:start].strip():
            return None
        offsets.append(TextSpan(start, end := start + len(word)))
    spaces = tuple(a.end < b.start for a, b in pairwise([*offsets, TextSpan(end + 1, end + 1)]))
    document = replace(document, space_after=spaces)
    return None if text[end:].strip() else TokenisedText(document, tuple(offsets))
