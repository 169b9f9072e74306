"""A system's response to a key, with what a model can tell of its choices and its training."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, cast

from gapcoref.data_prep.core.documents import Document, Span
from gapcoref.data_prep.core.gap import GapAnswer, GapExample, TextSpan
from gapcoref.eval.metrics.document_pairs import Answered, DocumentPair, pair_documents
from gapcoref.eval.metrics.gap_pairs import GapPair, pair_answers
from gapcoref.eval.metrics.matching import Match


@dataclass(frozen=True)
class Link:
    antecedent: Span | None
    """None is "no antecedent"."""
    probability: float
    taken: bool = False
    """Whether the decoder chose it."""


@dataclass(frozen=True)
class MentionExplanation:
    span: Span
    candidates: tuple[Link, ...]
    head_attention: tuple[float, ...]
    """One weight a word of the span."""
    constraint: str | None = None
    """The one that decided its link, if the network alone would have chosen otherwise."""


@dataclass(frozen=True)
class Explanation:
    mentions: tuple[MentionExplanation, ...]
    """Every span that survived pruning, so a gold mention that is not here was lost to it."""


@dataclass(frozen=True)
class NameEvidence:
    """What a model made of A or B. A figure is None where it worked out no such thing."""

    cluster: tuple[TextSpan, ...] = ()
    link: float | None = None
    """The ranker's score of the direct link with the pronoun. "No antecedent" scores 0."""
    same_entity: float | None = None
    """The ranker's probability that any chain of links joins the name and the pronoun."""
    logit: float | None = None
    """The funnel's, calibrated, or the ranker's in a model that has no funnel. "Neither" has 0."""
    pruned: bool = False


@dataclass(frozen=True)
class Evidence:
    """What decided a span-ranking model's answer to a GAP row."""

    cluster: tuple[TextSpan, ...]
    """The pronoun's."""
    names: tuple[NameEvidence, NameEvidence]
    attention: tuple[tuple[TextSpan, float], ...] = ()
    """The share of the pronoun's attention that each other word gets, without the least."""
    pruned: bool = False
    decided_by: Literal["funnel", "ranker", "clusters"] | None = None
    """With spans given, whose logit gave the answer. None in files that release 0.2.0 saved."""
    antecedent: TextSpan | None = None
    """With spans detected, the link that the pronoun took."""
    constraint: str | None = None
    """The one that decided that link, if the networks alone would have chosen otherwise."""


@dataclass(frozen=True)
class Vote:
    """The answer of one member of an ensemble."""

    member: str
    weight: float
    probabilities: tuple[float, float, float]


@dataclass(frozen=True)
class RowExplanation:
    evidence: Evidence | None = None
    votes: tuple[Vote, ...] = ()


Explanations = Mapping[str, Explanation | RowExplanation]
"""By `Document.key`, or by a GAP row's ID."""


@dataclass(frozen=True)
class HistoryPoint:
    stage: str
    step: int
    values: Mapping[str, float]
    """`loss`, and F1 scores under keys such as `train/ontogum` and `dev/gap`."""
    kept: bool = False
    """Whether the weights of this step were kept."""


@dataclass(frozen=True)
class Evaluation:
    """The two sides are paired once, so each warning about them is given once."""

    title: str
    key: Sequence[Document] | Sequence[GapExample]
    response: Sequence[Answered] | Sequence[GapAnswer]
    explanations: Explanations = field(default_factory=dict)
    drop_singletons: bool = False
    match: Match = "exact"

    @property
    def is_gap(self) -> bool:
        return any(isinstance(item, GapExample) for item in self.key[:1])

    @cached_property
    def document_pairs(self) -> list[DocumentPair]:
        key, response = cast(Sequence[Document], self.key), cast(Sequence[Answered], self.response)
        return pair_documents(key, response, drop_singletons=self.drop_singletons, match=self.match)

    @cached_property
    def gap_pairs(self) -> list[GapPair]:
        return pair_answers(cast(Sequence[GapExample], self.key), cast(Sequence[GapAnswer], self.response))
