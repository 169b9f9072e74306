"""Reads the excerpts that need it as "she" and as "he", and rewrites their pronouns' link scores."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from e2e_coref.batching import Item
from e2e_coref.decoding import SpanScores
from e2e_coref.features import Features
from e2e_coref.gender.clues import Clues
from e2e_coref.gender.excerpts import Excerpt, plan, readings
from e2e_coref.gender.people import PersonNouns
from e2e_coref.gender.relinking import Reread, relinked
from e2e_coref.given_mentions import as_mentions
from e2e_coref.ranker import WORDS_A_BATCH, Ranker
from gapcoref.data_prep.documents import Document, Span
from gapcoref.data_prep.grouping import groups_of

Scored = tuple[Features, SpanScores]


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
            rereads = [
                Reread(
                    excerpt, [scores if d.words == clues.document.words else next(read) for d in documents]
                )
                for excerpt, documents in excerpts
            ]
            revised.append(relinked(clues, scores, rereads, is_whole=not first_new) if rereads else scores)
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
