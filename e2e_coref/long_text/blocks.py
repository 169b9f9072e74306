"""Reads a long document in blocks.

Half of a block is new text. Before it stand the sentences just read, and before those some earlier mentions
from memory. The links among all that is old are settled, so the ranker decides only for the new spans.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from e2e_coref.batching import Item
from e2e_coref.decoding import IMPOSSIBLE, SpanScores
from e2e_coref.features import Features
from e2e_coref.linking.entities import Entities, Entity
from e2e_coref.linking.linker import Linker
from e2e_coref.long_text.memory import Memo, Memory
from e2e_coref.long_text.stretches import joined, last_sentences, read_in_runs, ready_to_cut
from e2e_coref.ranker import Ranker
from gapcoref.data_prep.documents import Span
from gapcoref.data_prep.progress import progress_bar

Rescore = Callable[[Features, SpanScores, int], SpanScores]
"""It is also given the block's first new word."""

_CERTAIN = 100.0


class _Block(NamedTuple):
    features: Features
    old: dict[Span, Span]
    """The settled spans, from their places in the block to those in the document."""
    first_new: int


def link_in_blocks(
    ranker: Ranker,
    linker: Linker,
    scheme: str,
    rescore: Rescore,
    *,
    block_words: int,
    given: Sequence[Span] | None = None,
    also_read: Callable[[Features], None] | None = None,
) -> None:
    """Gives `linker` the spans of its document.

    With `given`, spans in order that the ranker can take, those are the mentions. `also_read` is given
    each run of sentences once, in order.
    """
    document, names = ready_to_cut(linker.document), linker.names
    memory = Memory(names)
    recent: list[Features] = []
    recent_spans: list[Span] = []
    position = 0
    with progress_bar("Reading a long text", len(document.words), unit="word") as bar:
        for new in read_in_runs(ranker.reader, document, block_words // 2):
            if also_read:
                also_read(new)
            linker.attribution.read(new)
            size, start = len(new.static), position - sum(len(part.static) for part in recent)
            recent_spans = [span for span in recent_spans if span[0] >= start]
            memos = memory.recall(
                names.words[position : position + size], before=start, words=block_words // 4
            )
            block = _assemble(memos, [*recent, new], start, recent_spans)

            scores: SpanScores | None
            if given is None:
                [scores] = ranker.score([Item(block.features, scheme, list(block.old))])
            else:
                here = given[bisect_left(given, (position,)) : bisect_left(given, (position + size,))]
                spans = [*block.old, *(_moved(span, block.first_new - position) for span in here)]
                scores = ranker.score_given(block.features, scheme, spans) if here else None
            if scores:
                settled = _with_old_links_settled(scores, block, linker.entities)
                scores = rescore(block.features, settled, block.first_new)
                places = [
                    _moved(span, position - block.first_new)
                    if span[0] >= block.first_new
                    else block.old.get(span)
                    for span in scores.spans
                ]
                linker.add_ranked(scores, places)
                added = [span for span in places if span and span[0] >= position]
                recent_spans += added
                for span in filter(linker.is_worth_remembering, added):
                    memory.remember(span, linker.entities[span], new, position)

            read = joined([*recent, new])
            count = len(read.document.sentences)
            recent = [read.crop(last_sentences(read.document.sentences, count, block_words // 4), count)]
            position += size
            bar.update(size)


def _moved(span: Span, words: int) -> Span:
    return span[0] + words, span[1] + words


def _assemble(memos: Sequence[Memo], text: Sequence[Features], start: int, settled: Iterable[Span]) -> _Block:
    """`text` runs on from the document's word `start`, and its last part is new."""
    old, offset = {}, 0
    for memo in memos:
        old[_moved(memo.span, offset - memo.start)] = memo.span
        offset += len(memo.features.static)
    old |= {_moved(span, offset - start): span for span in settled}
    features = joined([*(memo.features for memo in memos), *text])
    return _Block(features, old, len(features.static) - len(text[-1].static))


def _with_old_links_settled(scores: SpanScores, block: _Block, entities: Entities) -> SpanScores:
    """Each old span is bound to the one before it of its entity; one that is kept only now is barred."""
    antecedents, values = scores.antecedents.copy(), scores.scores.copy()
    is_old = np.array([start < block.first_new for start, _ in scores.spans])
    barred = is_old & np.array([span not in block.old for span in scores.spans])
    values[:, 1:][barred[antecedents] | is_old[:, None]] = IMPOSSIBLE
    latest: dict[Entity, int] = {}
    for index, span in enumerate(scores.spans):
        if span in block.old:
            entity = entities[block.old[span]]
            if entity in latest:
                antecedents[index, 0], values[index, 1] = latest[entity], _CERTAIN
            latest[entity] = index
    return replace(scores, antecedents=antecedents, scores=values)
