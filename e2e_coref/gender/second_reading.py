"""Reads the excerpts that need it as "she" and as "he", and rewrites their pronouns' link scores."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from e2e_coref.batching import Item
from e2e_coref.decoding import IMPOSSIBLE, SpanScores
from e2e_coref.features import Features
from e2e_coref.gender.clues import Clues
from e2e_coref.gender.excerpts import Excerpt, plan, readings
from e2e_coref.gender.people import PersonNouns
from e2e_coref.gender.pooling import WIDEST_ODDS, FirstReading, pooled
from e2e_coref.given_mentions import as_mentions
from e2e_coref.ops import softmax
from e2e_coref.ranker import WORDS_A_BATCH, Ranker
from gapcoref.data_prep.documents import Document, Span
from gapcoref.data_prep.grouping import groups_of

Scored = tuple[Features, SpanScores]

_NEGLIGIBLE = 0.1
_TINY = 1e-30


class _Request(NamedTuple):
    document: Document
    forced: Sequence[Span]


class SecondReading:
    def __init__(self, ranker: Ranker):
        self.ranker, self._person_nouns = ranker, PersonNouns(ranker.reader.encoder)

    def clues(self, document: Document) -> Clues:
        return Clues(document, self._person_nouns)

    def revise(
        self,
        texts: Sequence[Scored],
        scheme: str,
        rescore: Callable[[list[Scored]], Iterable[SpanScores]],
        *,
        given: bool = False,
        first_new: int = 0,
    ) -> list[SpanScores]:
        """`rescore` is what the texts' scores have been through. With `given`, their spans are the mentions.

        Pronouns before the word `first_new` are settled.
        """
        plans, requests = [], []
        for features, scores in texts:
            clues = self.clues(features.document)
            pronouns = features.pronouns[features.pronouns >= first_new].tolist()
            excerpts = [(each, list(readings(clues, each))) for each in plan(clues, scores, pronouns)]
            plans.append((clues, excerpts))
            for excerpt, documents in excerpts:
                spans = scores.spans if given else [(word, word) for word in excerpt.pronouns]
                forced = moved_into(excerpt, spans)
                requests += [
                    _Request(each, forced) for each in documents if each.words != clues.document.words
                ]
        read = (
            scores
            for group in groups_of(requests, WORDS_A_BATCH, lambda request: len(request.document.words))
            for scores in rescore(self._score(group, scheme, given))
        )
        revised = []
        for (_, scores), (clues, excerpts) in zip(texts, plans, strict=True):
            both = [
                (
                    excerpt,
                    [scores if each.words == clues.document.words else next(read) for each in documents],
                )
                for excerpt, documents in excerpts
            ]
            revised.append(_merged(clues, scores, both, may_replace=not first_new) if both else scores)
        return revised

    def _score(self, requests: Sequence[_Request], scheme: str, given: bool) -> list[Scored]:
        reader = self.ranker.reader
        features = reader.read([reader.prepare(request.document) for request in requests])
        items = [Item(own, scheme, each.forced, given) for own, each in zip(features, requests, strict=True)]
        scored = self.ranker.score(items)
        return list(zip(features, map(as_mentions, scored) if given else scored, strict=True))


def moved_into(excerpt: Excerpt, spans: Iterable[Span]) -> list[Span]:
    """Those that lie in the excerpt, counted from its start."""
    words = excerpt.words
    return [(a - words.start, b - words.start) for a, b in spans if a in words and b in words]


def _links(scores: SpanScores, pronoun: int, offset: int = 0) -> dict[Span, float]:
    """The scores are of the words from `offset` on."""
    links = scores.links_of((pronoun - offset, pronoun - offset))
    return {(start + offset, end + offset): odds for (start, end), odds in links.items()}


def _owes_nothing_to_gender(clues: Clues, excerpt: Excerpt, scores: SpanScores) -> bool:
    rows = [row for word in excerpt.pronouns if (row := scores.index_of.get((word, word))) is not None]
    return not any(
        clues.is_gendered(scores.spans[index])
        for row in rows
        for index in scores.antecedents[row][scores.probabilities[row, 1:] > _NEGLIGIBLE]
    )


def _merged(
    clues: Clues,
    scores: SpanScores,
    excerpts: Sequence[tuple[Excerpt, list[SpanScores]]],
    *,
    may_replace: bool,
) -> SpanScores:
    for excerpt, both in excerpts:
        is_whole = may_replace and excerpt.kind == "he or she" and len(excerpt.words) == len(clues.words)
        if is_whole and all(_owes_nothing_to_gender(clues, excerpt, each) for each in both):
            # The same for the text and its twin, down to the mentions and the links between nouns.
            scores = both[0]
    first = FirstReading(clues, scores)
    antecedents, values = scores.antecedents.copy(), scores.scores.copy()
    # A long text's blocks bar some spans, by letting nothing link to them.
    linkable = {scores.spans[index] for index in np.unique(antecedents[values[:, 1:] > IMPOSSIBLE / 2])}
    for excerpt, both in excerpts:
        for pronoun in excerpt.pronouns:
            if (row := scores.index_of.get((pronoun, pronoun))) is None:
                continue
            written, again = (
                _links(scores, pronoun),
                [_links(each, pronoun, excerpt.words.start) for each in both],
            )
            spans = sorted(linkable & {*written, *again[0], *again[1]})
            before = softmax(np.array([0, *(written.get(span, IMPOSSIBLE) for span in spans)]), axis=0)
            odds = np.array([[links.get(span, -WIDEST_ODDS) for span in spans] for links in again])
            after = np.log(pooled(excerpt, before, odds, first.standing(excerpt, pronoun, spans)) + _TINY)
            best = np.argsort(-after[1:], kind="stable")[: antecedents.shape[1]]
            antecedents[row], values[row, 1:] = 0, IMPOSSIBLE
            antecedents[row, : len(best)] = [scores.index_of[spans[index]] for index in best]
            values[row, : 1 + len(best)] = np.append(0, after[1:][best] - after[0])
    return replace(scores, antecedents=antecedents, scores=values)
