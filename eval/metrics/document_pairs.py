"""Sets each key document beside its response, and checks that the two can be compared."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

from gapcoref.data_prep.core.documents import Document, Span, SpanCluster
from gapcoref.data_prep.formats.conventions import UNKNOWN_WORD
from gapcoref.data_prep.formats.raw_text import TextClusters
from gapcoref.data_prep.utilities.errors import InputError, warn
from gapcoref.data_prep.utilities.messages import counted, listed
from gapcoref.eval.metrics.alignment import Alignment, letters, plain
from gapcoref.eval.metrics.matching import MATCHES, Match, Unmatched, matched

Answered = Document | TextClusters
"""One document of a response may be tokenised or raw text."""

_MOST_STRAY_WORDS = 0.25
"""The reference scorer's own test files differ in three words of twenty, all outside the key's mentions."""


@dataclass(frozen=True)
class DocumentPair:
    """Entities and their mentions are in the order of the text, and no mention is repeated."""

    document: Document
    key: tuple[SpanCluster, ...]
    response: tuple[SpanCluster, ...]
    """A mention that matches one of the key's has that one's span."""

    @cached_property
    def entity_in_key(self) -> dict[Span, int]:
        return {span: index for index, entity in enumerate(self.key) for span in entity}

    @cached_property
    def entity_in_response(self) -> dict[Span, int]:
        return {span: index for index, entity in enumerate(self.response) for span in entity}

    def corefer_in_key(self, mention: Span, other: Span) -> bool:
        return mention in self.entity_in_key and self.entity_in_key[mention] == self.entity_in_key.get(other)


@dataclass
class _Remarks:
    """These warnings are given once for the whole corpus."""

    differences: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """How the texts of documents differ, by how their mentions are compared all the same."""
    unaligned: list[str] = field(default_factory=list)
    repeats: dict[str, list[str]] = field(default_factory=lambda: {"key": [], "response": []})

    def warn(self) -> None:
        for outcome, found in self.differences.items():
            if found:
                more = f" (and so in {counted(len(found) - 1, 'more document')})" if found[1:] else ""
                warn(f"{found[0]}{more}; mentions are compared {outcome}")
        if self.unaligned:
            how_many = counted(len(self.unaligned), "mention")
            warn(
                f"{how_many} of the response cannot be aligned with the key's words, counted as wrong: "
                f"{listed(self.unaligned)}"
            )
        for side, repeated in self.repeats.items():
            if repeated:
                how_many = counted(len(repeated), "repeated mention")
                warn(f"the {side} has {how_many}, counted once: {listed(repeated)}")


def pair_documents(
    key: Sequence[Document],
    response: Sequence[Answered],
    *,
    drop_singletons: bool = False,
    match: Match = "exact",
    refuse_other_words: bool = True,
) -> list[DocumentPair]:
    if match not in MATCHES:
        raise InputError(f"match must be one of {', '.join(MATCHES)}, not {match!r}")
    if not key:
        raise InputError("the key has no documents")
    pairs, remarks = [], _Remarks()
    for gold, given in zip(key, _responses(key, response), strict=True):
        ours = _entities(gold, remarks.repeats["key"])
        system = _in_key_words(gold, given, remarks, refuse=refuse_other_words)
        theirs = _entities(system, remarks.repeats["response"])
        if drop_singletons:
            ours, theirs = _linked(ours), _linked(theirs)
        if match != "exact":
            theirs = matched(ours, theirs, gold, system, match)
        pairs.append(DocumentPair(gold, ours, theirs))
    remarks.warn()
    if match != "exact" and not any(gold.heads or gold.parents for gold in key):
        warn(f"the key has neither heads nor dependency trees, so {match} match has to guess its heads")
    warn_if_no_mentions(response)
    _warn_of_unlike_sides(pairs)
    return pairs


def warn_if_no_mentions(response: Iterable[Answered]) -> None:
    if not any(any(document.clusters) for document in response):
        warn("the response has no mentions")


def _responses(key: Sequence[Document], response: Sequence[Answered]) -> list[Answered]:
    """Returns the response to each key document."""
    for side, documents in (("key", key), ("response", response)):
        names = Counter(document.key for document in documents if side == "key" or document.is_named)
        if twice := [name for name, n in names.items() if n > 1]:
            raise InputError(f"the {side} has more than one document named {listed(twice)}")
    found = _by_name(key, response)
    shares_names = bool(found)
    # Where no name is shared, or the response gives none, the text has to tell.
    taken = set(found.values())
    spare = {n: own for n, own in enumerate(response) if not (n in taken or (shares_names and own.is_named))}
    found |= _by_text({n: gold for n, gold in enumerate(key) if n not in found}, spare)
    if response and not found:
        raise InputError(
            f"key and response have no document in common: the key begins with {key[0].key!r}, "
            f"the response with {response[0].key!r}, and their texts differ too"
        )
    if not shares_names and any(key[k].is_named and response[r].is_named for k, r in found.items()):
        warn("the response has the same words under other names, so documents are paired in order")
    if missing := [gold.key for n, gold in enumerate(key) if n not in found]:
        how_many = counted(len(missing), "document")
        warn(f"{how_many} missing from the response, scored as empty: {listed(missing)}")
    taken = set(found.values())
    if unused := [system.key for n, system in enumerate(response) if n not in taken]:
        warn(f"{counted(len(unused), 'document')} of the response not in the key, ignored: {listed(unused)}")
    return [response[found[n]] if n in found else gold.with_clusters(()) for n, gold in enumerate(key)]


def _by_name(key: Sequence[Document], response: Sequence[Answered]) -> dict[int, int]:
    """Pairs documents by name, as a map from indices in the key to indices in the response."""
    uses = Counter(system.key for system in response)
    unused = {system.key: n for n, system in enumerate(response) if uses[system.key] == 1}
    found = {n: unused.pop(gold.key) for n, gold in enumerate(key) if gold.key in unused}
    # JSON lines write part 0 into the name, where CoNLL files keep it apart.
    for n, gold in enumerate(key):
        for name in (f"{gold.key}_0", re.sub("_0$", "", gold.key)):
            if n not in found and name in unused:
                found[n] = unused.pop(name)
    return found


def _by_text(key: dict[int, Document], response: dict[int, Answered]) -> dict[int, int]:
    """Pairs equal texts in order, and then the rest if they are nearly equal and equally many."""
    if not response:
        return {}
    waiting: dict[object, deque[int]] = defaultdict(deque)
    for n, system in response.items():
        waiting[letters(pieces_of(system)) or len(pieces_of(system))].append(n)
    queues = ((n, waiting[letters(gold.words) or len(gold.words)]) for n, gold in key.items())
    found = {n: queue.popleft() for n, queue in queues if queue}
    ours, theirs = [n for n in key if n not in found], sorted(chain(*waiting.values()))
    if len(ours) == len(theirs):
        rest = zip(ours, theirs, strict=True)
        found |= {k: r for k, r in rest if Alignment(key[k].words, pieces_of(response[r])).agrees}
    return found


def pieces_of(system: Answered) -> Sequence[str]:
    """Returns what a response's offsets count: its words, or its text's characters."""
    return system.words if isinstance(system, Document) else system.text


def spans_of(system: Answered) -> Sequence[Sequence[Span]]:
    """Returns a response's clusters, with each mention as its first and last piece."""
    if isinstance(system, Document):
        return system.clusters
    return [[(start, end - 1) for start, end in cluster] for cluster in system.clusters]


def _in_key_words(gold: Document, system: Answered, remarks: _Remarks, *, refuse: bool) -> Document:
    if isinstance(system, TextClusters):
        return _aligned(gold, system, remarks)
    if gold.words != system.words and gold.has_words and system.has_words:
        ours, theirs = ([letters([word]) for word in side.words] for side in (gold, system))
        if ours != theirs and "".join(ours) == "".join(theirs):
            system.check_mentions()
            return _aligned(gold, system, remarks)
    if difference := _compare_words(gold, system, refuse=refuse):
        remarks.differences["by position"].append(difference)
    return system


def _aligned(gold: Document, system: Answered, remarks: _Remarks) -> Document:
    """Moves mentions onto the key's words from the response's own words or characters."""
    if gold.words and not gold.has_words:
        raise InputError(f"the key's document {gold.key!r} has no words to align the response's text with")
    pieces, clusters = pieces_of(system), spans_of(system)
    alignment, is_text = Alignment(gold.words, pieces), isinstance(pieces, str)

    def quoted(first: int, last: int) -> str:
        return repr(("" if is_text else " ").join(pieces[first : last + 1])[:40])

    if not alignment.is_exact:
        word, piece = alignment.first_difference()
        difference = (
            f"document {gold.key!r} differs from word {word + 1} on: the key has "
            f"{gold.text_of((word, word + 7))[:40]!r} and the response {quoted(piece, piece + 40)}"
        )
        if not alignment.agrees:
            raise InputError(f"the response is to another text: {difference}")
        remarks.differences["where the texts agree"].append(difference)
    placed: dict[Span, Span] = {}
    for span in sorted(set(chain(*clusters))):
        if (words := alignment.exactly(span)) is None:
            words = Unmatched(alignment.cover(span) or (0, 0))
            remarks.unaligned.append(f"{quoted(*span)} in {gold.key}")
        placed[span] = words
    return gold.with_clusters(tuple(tuple(placed[span] for span in cluster) for cluster in clusters))


def _entities(document: Document, repeats: list[str]) -> tuple[SpanCluster, ...]:
    """Sorts the entities. A mention in several stays in the one that begins first, whatever their labels."""
    seen: set[Span] = set()
    entities = []
    document.check_mentions()
    clusters = (sorted(s if isinstance(s, tuple) else (s[0], s[1]) for s in c) for c in document.clusters)
    for cluster in sorted(clusters, key=lambda spans: list(dict.fromkeys(spans))):
        entity = []
        for span in cluster:
            if span in seen:
                repeats.append(f"{document.text_of(span)!r} at word {span[0] + 1} of {document.key}")
            else:
                seen.add(span)
                entity.append(span)
        if entity:
            entities.append(tuple(entity))
    return tuple(sorted(entities))


def _linked(entities: tuple[SpanCluster, ...]) -> tuple[SpanCluster, ...]:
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
        if has_words and our != their and their != UNKNOWN_WORD and plain(our) != plain(their)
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
    mentioned = {index for start, end in chain(*gold.clusters) for index in range(start, end + 1)}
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
