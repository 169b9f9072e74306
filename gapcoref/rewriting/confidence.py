"""How likely an edit is to be right. `benchmarks/rewrite_precision.py --fit` fits the coefficients."""

import json
import math
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

COEFFICIENTS = Path(__file__).with_name("confidence.json")
_SUREST = 0.999


class Evidence(NamedTuple):
    weakest_link: float
    """The log odds of the weakest link between the mention and the one whose words it takes."""
    is_it: bool
    is_they: bool
    phrase_distance: float
    """For a phrase, the logarithm of two more than the sentences between it and the name; else 0."""
    constant: float = 1.0


def log_odds(probability: float) -> float:
    probability = min(max(probability, 1 - _SUREST), _SUREST)
    return math.log(probability / (1 - probability))


def confidence_of(evidence: Evidence, coefficients: Mapping[str, float]) -> float:
    score = sum(coefficients[name] * value for name, value in evidence._asdict().items())
    return round(1 / (1 + math.exp(-score)), 4)


@cache
def shipped_coefficients() -> Mapping[str, float]:
    return json.loads(COEFFICIENTS.read_text(encoding="utf-8"))
