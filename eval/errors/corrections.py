"""Turns a response into its key in seven kinds of step, after Kummerfeld and Klein (2013)."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from gapcoref.data_prep.core.documents import Span
from gapcoref.data_prep.english.phrases import head, trimmed
from gapcoref.eval.errors.mentions import MentionDescriber
from gapcoref.eval.metrics.document_pairs import DocumentPair

ResponseEntities = list[list[Span]]


class Fault(NamedTuple):
    kind: str
    mention: Span
    related: Span | None
    """This is the key's span for a span error, and otherwise the mention that is or should be linked."""


class Corrector:
    """Finds one document's faults. Each of `CORRECTIONS` works alone; all, in order, give the key."""

    def __init__(self, pair: DocumentPair):
        self.pair = pair
        self.mentions = MentionDescriber(pair.document)
        self._owner = dict(pair.entity_in_key)
        self._near_misses = self._match_near_misses()
        # From here on, a near miss stands for the key mention that it missed.
        self._owner |= {given: self._owner[gold] for given, gold in self._near_misses.items()}
        self._found = {self._near_misses.get(span, span) for entity in pair.response for span in entity}

    def _match_near_misses(self) -> dict[Span, Span]:
        given = {span for entity in self.pair.response for span in entity}
        extra, missed = given - self._owner.keys(), self._owner.keys() - given
        matches, words = {}, self.pair.document.words
        for signature in (partial(trimmed, words), partial(head, words)):
            alike = defaultdict(list)
            for gold in missed:
                alike[signature(gold)].append(gold)
            candidates = [
                (abs(span[0] - gold[0]) + abs(span[1] - gold[1]), span, gold)
                for span in extra
                for gold in alike[signature(span)]
            ]
            for _, span, gold in sorted(candidates):
                if span in extra and gold in missed:
                    matches[span] = gold
                    extra.remove(span)
                    missed.remove(gold)
        return matches

    def _pieces(self, entity: Iterable[Span]) -> dict[int, list[Span]]:
        """Groups an entity's real mentions by their key entity, in the order of the text."""
        pieces = defaultdict(list)
        for span in sorted(entity):
            if span in self._owner:
                pieces[self._owner[span]].append(span)
        return pieces

    def _main_owner(self, entity: Iterable[Span]) -> int | None:
        pieces = self._pieces(entity)
        return max(pieces, key=lambda owner: len(pieces[owner]), default=None)

    def faults(self) -> Iterator[Fault]:
        yield from (Fault("span_error", *miss) for miss in self._near_misses.items())
        scattered = defaultdict(list)
        for entity in self.pair.response:
            pieces = self._pieces(entity)
            yield from _joins("conflated_entities", pieces.values())
            yield from _strays("extra", entity, self._owner.__contains__)
            for owner, piece in pieces.items():
                scattered[owner].append(piece)
        for owner, entity in enumerate(self.pair.key):
            yield from _joins("divided_entity", scattered[owner])
            yield from _strays("missing", entity, self._found.__contains__)

    def correct_spans(self, entities: ResponseEntities) -> ResponseEntities:
        return [[self._near_misses.get(span, span) for span in entity] for entity in entities]

    def split(self, entities: ResponseEntities) -> ResponseEntities:
        """Splits conflated entities. Spurious mentions stay with the largest piece."""
        result = []
        for entity in entities:
            main = self._main_owner(entity)
            result.append([span for span in entity if self._owner.get(span, main) == main])
            result += [piece for owner, piece in self._pieces(entity).items() if owner != main]
        return result

    def remove_mentions(self, entities: ResponseEntities) -> ResponseEntities:
        return [[span for span in entity if span in self._owner] or entity for entity in entities]

    def remove_entities(self, entities: ResponseEntities) -> ResponseEntities:
        return [entity for entity in entities if any(span in self._owner for span in entity)]

    def add_mentions(self, entities: ResponseEntities) -> ResponseEntities:
        """Adds each missing mention to the response entity that holds most of its key entity."""
        holders = defaultdict(list)
        for index, entity in enumerate(entities):
            for owner, piece in self._pieces(entity).items():
                holders[owner].append((-len(piece), index))
        result = [list(entity) for entity in entities]
        for owner, held in holders.items():
            result[min(held)[1]] += [span for span in self.pair.key[owner] if span not in self._found]
        return result

    def add_entities(self, entities: ResponseEntities) -> ResponseEntities:
        return entities + [list(entity) for entity in self.pair.key if self._found.isdisjoint(entity)]

    def merge(self, entities: ResponseEntities) -> ResponseEntities:
        """Joins entities that are mostly the same key entity. A piece inside another needs a split."""
        merged: dict[int, list[Span]] = defaultdict(list)
        for index, entity in enumerate(entities):
            main = self._main_owner(entity)
            merged[~index if main is None else main] += entity
        return list(merged.values())


CORRECTIONS: dict[str, Callable[[Corrector, ResponseEntities], ResponseEntities]] = {
    "span_error": Corrector.correct_spans,
    "conflated_entities": Corrector.split,
    "extra_mention": Corrector.remove_mentions,
    "extra_entity": Corrector.remove_entities,
    "missing_mention": Corrector.add_mentions,
    "missing_entity": Corrector.add_entities,
    "divided_entity": Corrector.merge,
}


def _neighbour(span: Span, others: Sequence[Span]) -> Span:
    """Returns the last of the sorted `others` before a span or, with none before it, the first."""
    return others[max(0, bisect_left(others, span) - 1)]


def _joins(kind: str, pieces: Iterable[list[Span]]) -> Iterator[Fault]:
    """Yields one fault where each piece but the first begins."""
    ordered = sorted(pieces)
    every = sorted(span for piece in ordered for span in piece)
    for piece in ordered[1:]:
        yield Fault(kind, piece[0], _neighbour(piece[0], every))


def _strays(side: str, entity: Sequence[Span], is_shared: Callable[[Span], bool]) -> Iterator[Fault]:
    shared = [span for span in entity if is_shared(span)]
    if not shared:
        yield Fault(f"{side}_entity", entity[0], entity[1] if entity[1:] else None)
        return
    yield from (
        Fault(f"{side}_mention", span, _neighbour(span, shared)) for span in entity if not is_shared(span)
    )
