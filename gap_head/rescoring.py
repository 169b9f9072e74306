"""The funnel's say in ordinary decoding: it scores the names near each pronoun, and so their entities."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from e2e_coref.batching import Instance
from e2e_coref.features import Features
from e2e_coref.ranker import Ranker
from e2e_coref.scores import SpanScores
from gap_head.scorer import PronounScorer
from gapcoref.data_prep.english.phrases import may_be_name

_SENTENCES_BACK = 2
"""GAP's names lie in the pronoun's sentence or the two before it, so the funnel knows no others."""
_MOST_NAMES = 8


class NameLogits(NamedTuple):
    pronoun: int
    names: np.ndarray  # indices of spans
    logits: np.ndarray  # calibrated


class Scored(NamedTuple):
    features: Features
    ranked: SpanScores
    """The ranker's own."""
    scores: SpanScores
    """With the funnel's say."""
    name_logits: Sequence[NameLogits] = ()


def score(ranker: Ranker, scorer: PronounScorer | None, items: Sequence[Instance]) -> list[Scored]:
    """What the networks say of each text: the ranker, and then the funnel if there is one."""
    texts = list(zip(items, ranker.score(items), strict=True))
    if not (scorer and scorer.rescoring_weight):
        return [Scored(item.features, scores, scores) for item, scores in texts]
    return [
        Scored(item.features, scores, rescore(scores, name_logits, scorer.rescoring_weight), name_logits)
        for (item, scores), name_logits in zip(texts, score_names(scorer, texts), strict=True)
    ]


def score_names(
    scorer: PronounScorer, texts: Sequence[tuple[Instance, SpanScores]]
) -> list[list[NameLogits]]:
    """In one call of the funnel, whose weights take longer to fetch than a short text's rows to score."""
    asked = [list(_questions(scorer, *text)) for text in texts]
    evidence = [rows for questions in asked for _, _, rows in questions]
    if not evidence:
        return [[] for _ in texts]
    logits = scorer.calibration.apply(scorer.logits(np.concatenate(evidence)))
    each = iter(np.split(logits, np.cumsum([len(rows) for rows in evidence])[:-1]))
    return [[NameLogits(pronoun, near, next(each)) for pronoun, near, _ in questions] for questions in asked]


def _questions(
    scorer: PronounScorer, item: Instance, scores: SpanScores
) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """Each pronoun that the funnel knows, the names near it, and the evidence for each."""
    features, document = item.features, item.features.document
    words = document.words
    sentence = np.repeat(np.arange(len(document.sentences)), [len(s) for s in document.sentences])
    names = np.array([index for index, span in enumerate(scores.spans) if may_be_name(words, span)], int)
    name_sentences = sentence[[scores.spans[index][0] for index in names]]
    for word in features.pronouns[features.pronouns >= item.context_words].tolist():
        pronoun = scores.index_of.get((word, word))
        back = sentence[word] - name_sentences
        near = names[(back >= 0) & (back <= _SENTENCES_BACK)]
        if pronoun is not None and len(near) and words[word].lower() in scorer.pronouns:
            near = near[np.argsort(-scores.same_entity[pronoun, near], kind="stable")[:_MOST_NAMES]]
            candidates = [scores.spans[index] for index in near]
            yield pronoun, near, scorer.evidence.read(features, scores, (word, word), candidates)


def rescore(scores: SpanScores, name_logits: Sequence[NameLogits], weight: float) -> SpanScores:
    """A link gains the funnel's logit for each name, as far as the link's other end is that name's entity."""
    if not weight or not name_logits:
        return scores
    changed = scores.scores.copy()
    for pronoun, names, logits in name_logits:
        shares = scores.same_entity[np.ix_(scores.antecedents[pronoun], names)]  # [C, names]
        changed[pronoun, 1:] += weight * (shares @ logits) / np.maximum(shares.sum(axis=1), 1)
        for name, logit in zip(names[names > pronoun], logits[names > pronoun], strict=True):
            changed[name, 1:][scores.antecedents[name] == pronoun] += weight * logit
    return replace(scores, scores=changed)
