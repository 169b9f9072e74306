"""Earlier mentions, kept with their features so that a later block can show them to the ranker again."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from e2e_coref.features import Features, part_of
from e2e_coref.linking.entities import Entity
from gapcoref.data_prep.documents import Span
from gapcoref.data_prep.english import NameFinder

_MOST_REMEMBERED = 2000
_WIDEST_MENTION = 12
_MOST_A_WORD = 3


class Memo(NamedTuple):
    features: Features
    """The mention, with a word on each side. It has no attention, which would point at absent words."""
    start: int
    """Where those words begin in the document."""
    span: Span


class Memory:
    def __init__(self, names: NameFinder):
        self._names = names
        self._memos: dict[tuple[str, Entity], Memo] = {}
        """The latest mention of each entity by each head word, oldest first."""

    def remember(self, span: Span, entity: Entity, features: Features, offset: int) -> None:
        """`features` hold the span, and begin at the word `offset` of the document."""
        if span[1] - span[0] >= _WIDEST_MENTION:
            return
        start, stop = max(0, span[0] - offset - 1), min(len(features.static), span[1] - offset + 2)
        snippet = Features(  # Of copies, so that the rest of the block can be freed.
            part_of(features.document, [features.document.words[start:stop]], range(start, stop)),
            features.static[start:stop].copy(),
            features.vectors[start:stop].copy(),
            features.pronouns[:0].copy(),
            features.attention[:0].copy(),
        )
        key = (self._names.head_word(span), entity)
        self._memos.pop(key, None)
        self._memos[key] = Memo(snippet, start + offset, span)
        if len(self._memos) > _MOST_REMEMBERED:
            del self._memos[next(iter(self._memos))]

    def recall(self, coming: Iterable[str], *, before: int, words: int) -> list[Memo]:
        """Earlier mentions, in order. Those whose head word comes again are preferred, then the latest."""
        heads = {word.lower() for word in coming}
        latest_first = [(head, memo) for (head, _), memo in reversed(self._memos.items())]
        chosen, counts = [], Counter[str]()
        for head, memo in sorted(latest_first, key=lambda entry: entry[0] not in heads):
            size = len(memo.features.static)
            if memo.span[1] < before and counts[head] < _MOST_A_WORD and size <= words:
                chosen.append(memo)
                counts[head] += 1
                words -= size
        return sorted(chosen, key=lambda memo: memo.span)
