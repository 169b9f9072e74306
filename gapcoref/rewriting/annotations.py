"""What rewriting needs to know of a resolved text: its tags, coreference chains and quotations."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from e2e_coref.mentions.mention import TaggedMention
from gapcoref.data_prep.core.documents import Span
from gapcoref.data_prep.core.tags import Tags
from gapcoref.model import EditCalibration


class Chain(NamedTuple):
    """The mentions of one entity in the order of the text, each with its attributes."""

    mentions: tuple[TaggedMention, ...]
    confidences: tuple[float, ...]
    """The probability that each mention belongs with the earlier ones."""
    main: int
    """The index of the mention that names the entity best."""


class AttributedQuotation(NamedTuple):
    """A quotation with its speaker, if one is known, and the probability that the speaker is right."""

    span: Span
    speaker: Chain | None
    confidence: float


@dataclass(frozen=True)
class Annotations:
    """The part of the pipeline's analysis that a result keeps for rewriting."""

    tags: Tags = field(default=Tags((), (), ()))
    chains: tuple[Chain, ...] = ()
    """Those of the clusters, and one for each name that is in no cluster."""
    quotations: tuple[AttributedQuotation, ...] = ()
    rivals: Mapping[Span, Mapping[TaggedMention, float]] = field(default_factory=dict)
    """By mention, the probability of each other entity that it might have joined, under its last mention."""
    labels: Mapping[str, str] = field(default_factory=dict)
    """For each speaker's label that stands for a person or a role, the words that replace "I"."""
    common_words: frozenset[str] = frozenset()
    """The capitalised first words of mentions that English mostly writes in lower case."""
    calibration: EditCalibration = field(default_factory=EditCalibration)
