"""What a model can tell the report about its choices and its training."""

from collections.abc import Mapping
from dataclasses import dataclass

from data_prep.documents import Span


@dataclass(frozen=True)
class Link:
    antecedent: Span | None
    """None is "no antecedent"."""
    probability: float


@dataclass(frozen=True)
class MentionExplanation:
    span: Span
    candidates: tuple[Link, ...]
    head_attention: tuple[float, ...]
    """One weight a word of the span."""


@dataclass(frozen=True)
class Explanation:
    mentions: tuple[MentionExplanation, ...]
    """Every span that survived pruning, so a gold mention that is not here was lost to it."""


@dataclass(frozen=True)
class HistoryPoint:
    stage: str
    step: int
    values: Mapping[str, float]
    """`loss`, and F1 scores under keys such as `train/ontogum` and `dev/gap`."""
