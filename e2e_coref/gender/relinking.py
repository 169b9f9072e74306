"""Writes what the new readings say into a text's link scores."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from e2e_coref.decoding import IMPOSSIBLE, SpanScores
from e2e_coref.gender.clues import Clues
from e2e_coref.gender.excerpts import Excerpt
from e2e_coref.gender.pooling import WIDEST_ODDS, FirstReading, Standing, log_odds, pooled
from e2e_coref.ops import softmax
from gapcoref.data_prep.documents import Span
from gapcoref.data_prep.english import PERSONAL

_NEGLIGIBLE = 0.1

_Links = dict[Span, float]
"""The log odds of each antecedent against none."""


class Reread(NamedTuple):
    excerpt: Excerpt
    readings: Sequence[SpanScores]

    def links_of(self, span: Span) -> list[_Links]:
        """In each reading, with the spans counted as the whole text counts them."""
        by = self.excerpt.words.start
        found = (scores.links_of((span[0] - by, span[1] - by)) for scores in self.readings)
        return [{(a + by, b + by): odds for (a, b), odds in links.items()} for links in found]


def relinked(clues: Clues, scores: SpanScores, rereads: Sequence[Reread], *, is_whole: bool) -> SpanScores:
    """Unless it `is_whole`, the text is a block whose spans must stay as they are."""
    for reread in rereads:
        if is_whole and _stands_for_the_text(clues, reread):
            # The same for the text and its twin, down to the mentions and the links between nouns.
            scores = reread.readings[0]
    first, rows = FirstReading(clues, scores), dict[Span, _Links]()
    # A long text's blocks bar some spans, by letting nothing link to them.
    linkable = {
        scores.spans[at] for at in np.unique(scores.antecedents[scores.scores[:, 1:] > IMPOSSIBLE / 2])
    }
    for reread in rereads:
        for word in reread.excerpt.pronouns:
            if (pronoun := (word, word)) in scores.index_of:
                rows[pronoun] = _links_back(first, reread, pronoun, scores.links_of(pronoun), linkable)
            if pronoun in linkable and max(rows[pronoun].values(), default=0) <= 0:
                for noun, odds in _nouns_after(clues, scores, reread, pronoun).items():
                    rows.setdefault(noun, scores.links_of(noun))[pronoun] = odds
    return _with_rows(scores, rows)


def _stands_for_the_text(clues: Clues, reread: Reread) -> bool:
    """It is the whole text, and in neither reading may a pronoun mean someone who has a gender."""
    excerpt = reread.excerpt
    if excerpt.kind != "he or she" or len(excerpt.words) < len(clues.words):
        return False
    for scores in reread.readings:
        for word in excerpt.pronouns:
            if (row := scores.index_of.get((word, word))) is not None:
                likely = np.flatnonzero(scores.same_entity[row] > _NEGLIGIBLE)
                if any(clues.is_gendered(scores.spans[index]) for index in likely):
                    return False
    return True


def _links_back(
    first: FirstReading, reread: Reread, pronoun: Span, written: _Links, linkable: set[Span]
) -> _Links:
    again = reread.links_of(pronoun)
    spans = sorted(linkable & {*written, *again[0], *again[1]})
    before = softmax(np.array([0, *(written.get(span, IMPOSSIBLE) for span in spans)]), axis=0)
    odds = np.array([[links.get(span, -WIDEST_ODDS) for span in spans] for links in again])
    standing = first.standing(reread.excerpt, pronoun[0], spans)
    after = pooled(before, odds, standing, may_be_plural=reread.excerpt.kind == "they")
    return dict(zip(spans, log_odds(after).tolist(), strict=True))


def _nouns_after(clues: Clues, scores: SpanScores, reread: Reread, pronoun: Span) -> _Links:
    """In "Before he left, the nurse rang", the link is the noun's. The nouns compete for the pronoun."""
    excerpt = reread.excerpt
    starts = scores.bounds[0]
    later = scores.spans[slice(*np.searchsorted(starts, (pronoun[0] + 1, excerpt.words.stop)))]
    nouns = [
        span
        for span in later
        if not (span[0] == span[1] and (clues.words[span[0]] in PERSONAL or span[0] in clues.neopronouns))
        and not (excerpt.kind == "he or she" and clues.is_gendered(span))
    ]
    if not nouns or excerpt.kind == "they":
        return {}
    odds = np.array([[links.get(pronoun, -WIDEST_ODDS) for links in reread.links_of(noun)] for noun in nouns])
    every = np.ones(len(nouns), bool)
    shares = pooled(np.zeros(1 + len(nouns)), odds.T, Standing(every, ~every))[1:]
    return {
        noun: log_odds(np.array([1 - share, share])).item() for noun, share in zip(nouns, shares, strict=True)
    }


def _with_rows(scores: SpanScores, rows: dict[Span, _Links]) -> SpanScores:
    antecedents, values = scores.antecedents.copy(), scores.scores.copy()
    for span, links in rows.items():
        row, best = (
            scores.index_of[span],
            sorted(links, key=lambda other: -links[other])[: antecedents.shape[1]],
        )
        antecedents[row], values[row] = 0, IMPOSSIBLE
        antecedents[row, : len(best)] = [scores.index_of[other] for other in best]
        values[row, : 1 + len(best)] = [0, *map(links.__getitem__, best)]
    return replace(scores, antecedents=antecedents, scores=values)
