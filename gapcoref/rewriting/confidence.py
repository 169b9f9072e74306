"""How likely an edit is to be right. `gapcoref/training/confidence.py` fits the coefficients."""

import math
from collections.abc import Mapping

from e2e_coref.mentions.mention import TaggedMention
from gapcoref.rewriting.referents import SUBJECT_FORMS, Antecedent
from gapcoref.rewriting.tagged_text import TaggedText

_SUREST = 0.999
SIGNED = ("is_it", "is_they", "is_phrase", "constant")
"""The other features can only speak for an edit, so their coefficients are never negative."""


def edit_features(
    mention: TaggedMention, confidence: float, rival: float, antecedent: Antecedent, text: TaggedText
) -> dict[str, float]:
    """Describes a replacement. `confidence` and `rival` are the probabilities of its entity and the next."""
    pronoun, nearest = SUBJECT_FORMS.get(mention.word), antecedent.nearest
    distance = math.log(1 + abs(text.sentence_number(mention.head) - text.sentence_number(nearest.head)))
    return {
        "weakest_link": _log_odds(antecedent.weakest_link),
        "margin": _log_odds(confidence / max(confidence + rival, 1e-9)),
        "same_type": mention.type == nearest.type,
        "same_number": (mention.number == "plural") == antecedent.expression.is_plural,
        "nearness": -distance,
        "nearness_of_a_phrase": -distance * (mention.kind == "phrase"),
        "mention_score": _log_odds(mention.probability) / 2,
        "from_a_subject": text.relations[nearest.head] == "nsubj",
        "is_it": pronoun == "it",
        "is_they": pronoun == "they",
        "is_phrase": mention.kind == "phrase",
        "constant": 1,
    }


def confidence_of(features: Mapping[str, float], coefficients: Mapping[str, float]) -> float:
    score = sum(coefficients.get(name, 0) * value for name, value in features.items())
    return round((1 + math.tanh(score / 2)) / 2, 4)


def _log_odds(probability: float) -> float:
    probability = min(max(probability, 1 - _SUREST), _SUREST)
    return math.log(probability / (1 - probability))
