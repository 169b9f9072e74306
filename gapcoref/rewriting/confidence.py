"""How likely an edit is to be right. `benchmarks/rewrite_precision.py --fit` fits the coefficients."""

import json
import math
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

REWRITE_THRESHOLD = 0.5
"""An edit with less confidence than this is not made, unless the user asks for it."""
COEFFICIENTS = Path(__file__).with_name("confidence.json")
_SUREST = 0.999


class EditFeatures(NamedTuple):
    """The inputs of the logistic regression that gives an edit its confidence."""

    weakest_link: float
    """The log odds of the weakest link between the mention and the one whose words it takes."""
    is_it: bool
    is_they: bool
    phrase_distance: float
    """For a phrase, this is log(2 + the sentences between it and the name). For a pronoun it is 0."""
    constant: float = 1.0


def log_odds(probability: float) -> float:
    probability = min(max(probability, 1 - _SUREST), _SUREST)
    return math.log(probability / (1 - probability))


def confidence_of(features: EditFeatures, coefficients: Mapping[str, float]) -> float:
    score = sum(coefficients[name] * value for name, value in features._asdict().items())
    return round(1 / (1 + math.exp(-score)), 4)


@cache
def shipped_coefficients() -> Mapping[str, float]:
    return json.loads(COEFFICIENTS.read_text(encoding="utf-8"))
