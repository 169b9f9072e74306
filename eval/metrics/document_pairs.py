"""Sets each key document beside its response, and checks that the two can be compared."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from gapcoref.data_prep.documents import Cluster, Document, Span
from gapcoref.data_prep.errors import InputError, warn
from gapcoref.data_prep.formats.conventions import unescape
from gapcoref.data_prep.wording import counted, listed

_QUOTES = str.maketrans({"`": "'", "‘": "'", "’": "'", '"': "''", "“": "''", "”": "''"})


def plain(word: str) -> str:
    """Lower case, with brackets unescaped and every quotation mark made of apostrophes."""
    return unescape([word.upper()])[0].lower().translate(_QUOTES)


_MOST_STRAY_WORDS = 0.25
"""The reference scorer's own test files differ in three words of twenty, all outside the key's mentions."""


@dataclass(frozen=True)
class DocumentPair:
    """Entities and their mentions are in the order of the text, and no mention is repeated."""

    document: Document
    key: tuple[Cluster, ...]
    response: tuple[Cluster, ...]


def pair_documents(
    key: Sequence[Document],
    response: Sequence[Document],
    *,
    drop_singletons: bool = False,
    refuse_other_words: bool = True,
) -> list[DocumentPair]:
    if not key:
        raise InputError("the key has no documents")
    pairs = []
    repeats: dict[str, list[str]] = {"key": [], "response": []}
    stray_words = []
    for gold, system in zip(key, _responses(key, response), strict=True):
        entities = _entities(gold, repeats["key"]), _entities(system, repeats["response"])
        if difference := _compare_words(gold, system, refuse=refuse_other_words):
            stray_words.append(difference)
        if drop_singletons:
            entities = _linked(entities[0]), _linked(entities[1])
        pairs.append(DocumentPair(gold, *entities))
    if stray_words:
        more = f" (and so in {counted(len(stray_words) - 1, 'more document')})" if stray_words[1:] else ""
        warn(f"{stray_words[0]}{more}; mentions are compared by position")
    for side, repeated in repeats.items():
        if repeated:
            how_many = counted(len(repeated), "repeated mention")
            warn(f"the {side} has {how_many}, counted once: {listed(repeated)}")
    _warn_of_unlike_sides(pairs)
    return pairs


def _responses(key: Sequence[Document], response: Sequence[Document]) -> list[Document]:
    """The response to each key document."""
    for side, documents in (("key", key), ("response", response)):
        if twice := [name for name, n in Counter(document.key for document in documents).items() if n > 1]:
            raise InputError(f"the {side} has more than one document named {listed(twice)}")
    unused = {document.key: document for document in response}
    exact = [unused.pop(gold.key, None) for gold in key]
    # JSON lines write part 0 into the name, where CoNLL files keep it apart.
    found = [
        system or unused.pop(f"{gold.key}_0", None) or unused.pop(re.sub("_0$", "", gold.key), None)
        for gold, system in zip(key, exact, strict=True)
    ]
    if response and not any(found):
        if [document.words for document in key] != [document.words for document in response]:
            raise InputError(
                f"key and response have no document in common: the key begins with {key[0].key!r}, "
                f"the response with {response[0].key!r}"
            )
        warn("the response has the same words under other names, so documents are paired in order")
        return list(response)
    if missing := [gold.key for gold, system in zip(key, found, strict=True) if system is None]:
        how_many = counted(len(missing), "document")
        warn(f"{how_many} missing from the response, scored as empty: {listed(missing)}")
    if unused:
        warn(f"{counted(len(unused), 'document')} of the response not in the key, ignored: {listed(unused)}")
    return [system or gold.with_clusters(()) for gold, system in zip(key, found, strict=True)]


def _entities(document: Document, repeats: list[str]) -> tuple[Cluster, ...]:
    """A mention in several entities stays in the one that begins first, whatever their labels."""
    seen: set[Span] = set()
    length = len(document.words)
    entities = []
    clusters = (sorted((start, end) for start, end in cluster) for cluster in document.clusters)
    for cluster in sorted(clusters, key=lambda spans: list(dict.fromkeys(spans))):
        entity = []
        for span in cluster:
            if not 0 <= span[0] <= span[1] < length:
                raise InputError(f"document {document.key!r} has {length} words, and no mention at {span}")
            if span in seen:
                repeats.append(f"{document.text_of(span)!r} at word {span[0] + 1} of {document.key}")
            else:
                seen.add(span)
                entity.append(span)
        if entity:
            entities.append(tuple(entity))
    return tuple(sorted(entities))


def _linked(entities: tuple[Cluster, ...]) -> tuple[Cluster, ...]:
    return tuple(entity for entity in entities if len(entity) > 1)


def _compare_words(gold: Document, system: Document, *, refuse: bool) -> str | None:
    """Refuses a response to another text. Describes a difference too slight to refuse."""
    ours, theirs = gold.words, system.words
    if ours == theirs:
        return None
    # A file with no column of words has the same filler in every row.
    has_words = all(len(words) == 1 or len(set(words)) > 1 for words in (ours, theirs))
    differing = [
        index
        for index, (our, their) in enumerate(zip(ours, theirs, strict=False))
        if has_words and our != their and plain(our) != plain(their)
    ]
    first = ""
    if differing:
        at = differing[0]
        first = f"word {at + 1} is {ours[at]!r} in the key and {theirs[at]!r} in the response"
    if len(ours) != len(theirs):
        raise InputError(
            f"document {gold.key!r} has {counted(len(ours), 'word')} in the key and {len(theirs):,} in the "
            f"response{'; ' + first if first else ''}"
        )
    if not differing:
        return None
    description = f"document {gold.key!r} differs in {counted(len(differing), 'word')}: {first}"
    mentioned = {
        index for cluster in gold.clusters for start, end in cluster for index in range(start, end + 1)
    }
    if refuse and (len(differing) > _MOST_STRAY_WORDS * len(ours) or not mentioned.isdisjoint(differing)):
        raise InputError(description)
    return description


def _warn_of_unlike_sides(pairs: Sequence[DocumentPair]) -> None:
    key = Counter(len(entity) for pair in pairs for entity in pair.key)
    response = Counter(len(entity) for pair in pairs for entity in pair.response)
    if not key:
        warn("the key has no mentions to find, so every score is 0")
    elif response and bool(key[1]) != bool(response[1]):
        side, other = ("key", "response") if key[1] else ("response", "key")
        warn(
            f"the {side} has {counted(key[1] or response[1], 'singleton')} and the {other} has none; "
            "--drop-singletons leaves them out"
        )
