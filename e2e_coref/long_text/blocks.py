"""Reads a long document in blocks.

Half of a block is new text. Before it stand the sentences just read, and before those some earlier mentions
from memory. The links among all that is old are settled, so the ranker decides only for the new spans.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from e2e_coref.batching import Item
from e2e_coref.decoding import IMPOSSIBLE, Decoded, SpanScores
from e2e_coref.features import Features
from e2e_coref.given_mentions import decode_all
from e2e_coref.long_text.entities import Entities, Entity
from e2e_coref.long_text.memory import Memo, Memory
from e2e_coref.long_text.stretches import joined, last_sentences, read_in_runs, ready_to_cut
from e2e_coref.ops import sigmoid
from e2e_coref.ranker import Ranker
from gapcoref.data_prep.documents import Document, Span
from gapcoref.data_prep.english import NameFinder
from gapcoref.data_prep.progress import progress_bar

Rescore = Callable[[Features, SpanScores, int], SpanScores]
"""It is also given the block's first new word."""

_CERTAIN = 100.0
_WORTH_REMEMBERING = 0.1


class _Block(NamedTuple):
    features: Features
    old: dict[Span, Entity]
    """The settled spans, counted from the start of the block."""
    first_new: int


def decode_in_blocks(
    ranker: Ranker,
    document: Document,
    scheme: str,
    rescore: Rescore,
    *,
    block_words: int,
    given: Sequence[Span] | None = None,
    also_read: Callable[[Features], None] | None = None,
) -> Decoded:
    """With `given`, spans in order that the ranker can take, those are the mentions.

    `also_read` is given each run of sentences once, in order.
    """
    document = ready_to_cut(document)
    names = NameFinder(document)
    entities, memory = Entities(names), Memory(names)
    singletons: set[Span] = set()
    recent: list[Features] = []
    recent_spans: list[Span] = []
    position = 0
    with progress_bar("Reading a long text", len(document.words), unit="word") as bar:
        for new in read_in_runs(ranker.reader, document, block_words // 2):
            if also_read:
                also_read(new)
            size, start = len(new.static), position - sum(len(part.static) for part in recent)
            recent_spans = [span for span in recent_spans if span[0] >= start]
            memos = memory.recall(
                names.words[position : position + size], before=start, words=block_words // 4
            )
            block = _assemble(memos, [*recent, new], start, recent_spans, entities)

            scores: SpanScores | None
            if given is None:
                [scores] = ranker.score([Item(block.features, scheme, list(block.old))])
            else:
                here = given[bisect_left(given, (position,)) : bisect_left(given, (position + size,))]
                spans = [*block.old, *(_moved(span, block.first_new - position) for span in here)]
                scores = ranker.score_given(block.features, scheme, spans) if here else None
            added = []
            if scores:
                scores = rescore(block.features, _with_old_links_settled(scores, block), block.first_new)
                decoded = ranker.decode(scores, scheme) if given is None else decode_all(scores)
                added = _add_new_spans(entities, block, scores, decoded, position)
            for span, likelihood in added:
                recent_spans.append(span)
                if likelihood > _WORTH_REMEMBERING:
                    memory.remember(span, entities.of[span], new, position)
                if likelihood == 1 and (scheme == "litbank" or given):
                    singletons.add(span)

            read = joined([*recent, new])
            count = len(read.document.sentences)
            recent = [read.crop(last_sentences(read.document.sentences, count, block_words // 4), count)]
            position += size
            bar.update(size)
    return entities.decoded(singletons)


def _moved(span: Span, words: int) -> Span:
    return span[0] + words, span[1] + words


def _assemble(
    memos: Sequence[Memo], text: Sequence[Features], start: int, settled: Iterable[Span], entities: Entities
) -> _Block:
    """`text` runs on from the document's word `start`, and its last part is new."""
    old, offset = {}, 0
    for memo in memos:
        old[_moved(memo.span, offset - memo.start)] = entities.of[memo.span]
        offset += len(memo.features.static)
    old |= {_moved(span, offset - start): entities.of[span] for span in settled}
    features = joined([*(memo.features for memo in memos), *text])
    return _Block(features, old, len(features.static) - len(text[-1].static))


def _with_old_links_settled(scores: SpanScores, block: _Block) -> SpanScores:
    """Each old span is bound to the one before it of its entity; one that is kept only now is barred."""
    antecedents, values = scores.antecedents.copy(), scores.scores.copy()
    is_old = np.array([start < block.first_new for start, _ in scores.spans])
    barred = is_old & np.array([span not in block.old for span in scores.spans])
    values[:, 1:][barred[antecedents] | is_old[:, None]] = IMPOSSIBLE
    latest: dict[Entity, int] = {}
    for index, span in enumerate(scores.spans):
        if entity := block.old.get(span):
            if entity in latest:
                antecedents[index, 0], values[index, 1] = latest[entity], _CERTAIN
            latest[entity] = index
    return replace(scores, antecedents=antecedents, scores=values)


def _add_new_spans(
    entities: Entities, block: _Block, scores: SpanScores, decoded: Decoded, position: int
) -> list[tuple[Span, float]]:
    """The new spans as the document counts them, each with the likelihood that it is a mention."""
    cluster_of = {span: number for number, cluster in enumerate(decoded.clusters) for span in cluster}
    entity_of, added = dict(block.old), []
    for index, span in enumerate(scores.spans):
        if span[0] < block.first_new:
            continue
        beliefs: dict[Entity, float] = defaultdict(float)
        new, *links = scores.probabilities[index].tolist()
        for antecedent, belief in zip(scores.antecedents[index].tolist(), links, strict=True):
            other = scores.spans[antecedent]
            if belief and span in cluster_of and cluster_of.get(other) == cluster_of[span]:
                beliefs[entity_of[other]] += belief
        likelihood = 1.0 if span in cluster_of else min(0.99, float(sigmoid(scores.mention_scores[index])))
        placed = _moved(span, position - block.first_new)
        entities.add(placed, beliefs, new=new, is_mention=likelihood > 0.5)
        entity_of[span] = entities.of[placed]
        added.append((placed, likelihood))
    return added
