"""Bars the links that known speakers rule out. The corpora have too little dialogue to teach this well."""

from dataclasses import replace

import numpy as np

from data_prep.documents import Document
from e2e_coref.decoding import SpanScores
from e2e_coref.layers.basic import IMPOSSIBLE

_SPEAKER = frozenset({"i", "me", "my", "mine", "myself"})


def with_speakers_apart(scores: SpanScores, document: Document) -> SpanScores:
    """One speaker's "I" is never linked straight to another's."""
    if not document.speakers:
        return scores
    words, speakers = document.words, document.speakers
    who = np.array([speakers[a] if a == b and words[a].lower() in _SPEAKER else "" for a, b in scores.spans])
    own, other = who[:, None], who[scores.antecedents]
    changed = scores.scores.copy()
    changed[:, 1:][(own != other) & (own != "") & (other != "")] = IMPOSSIBLE
    return replace(scores, scores=changed)
