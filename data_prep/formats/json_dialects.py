"""Reads the different ways in which coreference tools lay out words and clusters in JSON."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain, groupby
from typing import Any, NamedTuple

from gapcoref.data_prep.core.documents import Document, Span, SpanCluster
from gapcoref.data_prep.formats.conventions import (
    UNKNOWN_WORD,
    genre_of,
    known_speakers,
    name_and_part,
    unescape,
)
from gapcoref.data_prep.formats.jsonlines import identifier, is_list_of, shown, whole_numbers
from gapcoref.data_prep.formats.raw_text import around_mentions
from gapcoref.data_prep.text.tokenising import split_sentences
from gapcoref.data_prep.utilities.errors import InputError

Fields = dict[str, Any]
NAME_KEYS = ("doc_key", "doc_id", "id", "ID")


@dataclass(frozen=True)
class Dialect:
    """The keys of one tool's records. Unless it says so, a mention is [first word, last word]."""

    words: str
    """This key holds words, or sentences of words."""
    clusters: str
    end_is_exclusive: bool = False
    counts_in_sentence: bool = False
    """A mention is [sentence, start, end]."""
    names: tuple[str, ...] = NAME_KEYS
    speakers: str = "speakers"
    part: str = "part"
    sentence_numbers: str = ""
    word_numbers: str = ""
    """This key says which word each subword belongs to."""
    quotes: str = ""
    """This key holds the text of each mention."""
    same_clusters: str = ""
    """This key holds the clusters again, with other offsets."""


E2E = Dialect("sentences", "clusters")
_SPANBERT = replace(E2E, sentence_numbers="sentence_map", word_numbers="subtoken_map")
_WL_COREF = Dialect(
    "cased_words",
    "span_clusters",
    end_is_exclusive=True,
    names=("document_id", *NAME_KEYS),
    speakers="speaker",
    part="part_id",
    sentence_numbers="sent_id",
)
_MAVERICK = Dialect(
    "tokens", "clusters_token_offsets", quotes="clusters_token_text", same_clusters="clusters_char_offsets"
)
_PRECO = Dialect("sentences", "mention_clusters", end_is_exclusive=True, counts_in_sentence=True)
_ALLENNLP = Dialect("document", "clusters")
_FASTCOREF_SCRIPTS = Dialect("tokens", "clusters")
FASTCOREF = Dialect("text", "clusters", end_is_exclusive=True, quotes="clusters_strings")

# Many tools copy their input, gold clusters and all, so the keys that only predictions have come first.
DIALECTS = (
    replace(_SPANBERT, clusters="predicted_clusters"),
    replace(E2E, clusters="predicted_clusters"),
    _WL_COREF,
    _MAVERICK,
    _SPANBERT,
    E2E,
    _PRECO,
    _ALLENNLP,
    _FASTCOREF_SCRIPTS,
    FASTCOREF,
)
_SUBWORD_MARKUP = re.compile(r"^(?:##|Ġ|▁)(?=.)|^[Ġ▁]$|^(?:\[CLS\]|\[SEP\]|</?s>)$")


class JsonSource(NamedTuple):
    fields: Fields
    clusters_key: str


def dialect_of(fields: Fields) -> Dialect | None:
    """Recognises a record's dialect by its keys, and returns None if it has no list of words."""
    fitting = [
        dialect
        for dialect in DIALECTS
        if isinstance(fields.get(dialect.words), list)
        and (dialect.word_numbers in fields or not dialect.word_numbers)
    ]
    with_clusters = (dialect for dialect in fitting if dialect.clusters in fields)
    unlabelled = (dialect for dialect in fitting if dialect.clusters != "predicted_clusters")
    return next(chain(with_clusters, unlabelled), None)


def read_record(fields: Fields, dialect: Dialect, default_name: str) -> Document:
    rows = _rows(fields, dialect.words)
    lengths = [len(row) for row in rows]
    key = identifier(fields, *dialect.names)
    name, part = name_and_part(key or default_name, fields.get(dialect.part))
    genre = fields.get("genre")
    document = Document(
        name=name,
        part=part,
        genre=genre if genre and isinstance(genre, str) else genre_of(name),
        sentences=tuple(tuple(row) for row in rows if row),
        clusters=_clusters(fields, dialect, lengths),
        speakers=_per_word(fields, dialect.speakers, str, dialect, lengths),
        space_after=_per_word(fields, "space_after", bool, dialect, lengths),
        is_named=bool(key),
    )
    if replace(dialect, clusters=E2E.clusters) == E2E:
        document = replace(document, source=JsonSource(fields, dialect.clusters))
    else:
        document = _with_whole_words(document, fields, dialect, lengths)
    speakers = known_speakers(document.speakers or ())
    return replace(document, sentences=tuple(map(unescape, document.sentences)), speakers=speakers)


def _rows(fields: Fields, key: str) -> list[list[str]]:
    if key not in fields:
        raise InputError(
            f'there is no "sentences" or "text" among the keys {shown(list(fields))}, '
            'nor a list of words in "cased_words", "tokens" or "document"'
        )
    rows = [fields[key]] if key != "sentences" and is_list_of(fields[key], str) else fields[key]
    if not is_list_of(rows, list) or not all(is_list_of(words, str) for words in rows):
        raise InputError(f'"{key}" must be lists of words, such as [["She", "left", "."]]')
    return rows


def _per_word(
    fields: Fields, key: str, kind: type, dialect: Dialect, lengths: list[int]
) -> tuple[Any, ...] | None:
    values = fields.get(key) if key else None
    if values is None or (is_list_of(values, list) and not any(values)):
        return None
    if is_list_of(values, list) and (len(lengths) == 1 or [len(row) for row in values] == lengths):
        values = list(chain.from_iterable(values))
    if kind is str and isinstance(values, list):
        values = ["" if value is None else str(value) if type(value) is int else value for value in values]
    if not is_list_of(values, kind) or len(values) != sum(lengths):
        one = {str: "a string", bool: "true or false", int: "a number"}[kind]
        raise InputError(f'"{key}" must have the shape of "{dialect.words}", with {one} for each word')
    return tuple(values)


def _clusters(fields: Fields, dialect: Dialect, lengths: list[int]) -> tuple[SpanCluster, ...]:
    clusters = [] if fields.get(dialect.clusters) is None else fields[dialect.clusters]
    if not is_list_of(clusters, list):
        raise InputError(f'"{dialect.clusters}" must be lists of mentions, such as [[[0, 1], [5, 5]]]')
    starts = list(accumulate(lengths, initial=0))
    return tuple(tuple(sorted(_span(mention, dialect, starts) for mention in own)) for own in clusters if own)


def _span(mention: Any, dialect: Dialect, starts: Sequence[int]) -> Span:
    numbers = whole_numbers(mention, 2 + dialect.counts_in_sentence)
    if numbers is None:
        form = "start, end" if dialect.end_is_exclusive else "first word, last word"
        form = "sentence, " * dialect.counts_in_sentence + form
        raise InputError(f"a mention must be [{form}], but one is {shown(mention)}")
    *sentence, first, last = numbers
    start, stop = 0, starts[-1]
    if sentence:
        if not 0 <= sentence[0] < len(starts) - 1:
            raise InputError(f"the mention {numbers} is not within sentences 0 to {len(starts) - 2}")
        start, stop = starts[sentence[0] : sentence[0] + 2]
    last -= dialect.end_is_exclusive
    if not 0 <= first <= last < stop - start:
        ends = "exclusive" if dialect.end_is_exclusive else "inclusive"
        raise InputError(
            f"the mention {numbers} is not within words 0 to {stop - start - 1} (ends are {ends})"
        )
    return start + first, start + last


def _with_whole_words(given: Document, fields: Fields, dialect: Dialect, lengths: list[int]) -> Document:
    """Joins subwords into words and words into sentences, and drops blank and special tokens."""
    subwords = list(given.words)
    word_of = _per_word(fields, dialect.word_numbers, int, dialect, lengths)
    if word_of:
        subwords = [_SUBWORD_MARKUP.sub("", subword) for subword in subwords]
    visible = [at for at, subword in enumerate(subwords) if subword.strip()]
    groups = [list(group) for _, group in groupby(visible, lambda at: word_of[at] if word_of else at)]
    words = ["".join(subwords[at] for at in group) for group in groups]
    words = [UNKNOWN_WORD if UNKNOWN_WORD in word else word for word in words]
    index = {at: word for word, group in enumerate(groups) for at in group}

    def moved(span: Span) -> Span:
        inside = range(span[0], span[1] + 1)
        first, last = (next((index[at] for at in way if at in index), -1) for way in (inside, inside[::-1]))
        if first < 0:
            raise InputError(f"the mention {given.text_of(span)!r} at {span[0]} holds no word")
        return first, last

    def of_words(values: Sequence[Any] | None) -> tuple[Any, ...] | None:
        return tuple(values[group[0]] for group in groups) if values else None

    clusters = tuple(tuple(sorted(map(moved, cluster))) for cluster in given.clusters)
    numbers = _per_word(fields, dialect.sentence_numbers, int, dialect, lengths)
    if numbers is None and not is_list_of(fields[dialect.words], str):
        numbers = tuple(row for row, length in enumerate(lengths) for _ in range(length))
    if numbers is None:
        sentences = around_mentions(split_sentences(words), clusters)
    else:
        numbered = groupby(zip(of_words(numbers) or (), words, strict=True), lambda pair: pair[0])
        sentences = tuple(tuple(word for _, word in sentence) for _, sentence in numbered)
    return replace(
        given,
        sentences=sentences,
        clusters=clusters,
        speakers=of_words(given.speakers),
        space_after=of_words(given.space_after),
    )
