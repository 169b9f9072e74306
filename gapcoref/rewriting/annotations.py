"""What rewriting needs to know of a resolved text: its POS tags, coreference chains and quotations."""

from dataclasses import dataclass, field
from typing import NamedTuple

from e2e_coref.mentions.mention import TaggedMention
from gapcoref.data_prep.core.documents import Span
from gapcoref.data_prep.core.tags import Tags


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
    chain: int | None
    """The speaker's index among the chains. A speaker who is mentioned only once may not be among them."""
    confidence: float


@dataclass(frozen=True)
class Annotations:
    """The part of the pipeline's analysis that a result keeps for rewriting. It holds no links or scores."""

    tags: Tags = field(default=Tags((), (), ()))
    chains: tuple[Chain, ...] = ()
    quotations: tuple[AttributedQuotation, ...] = ()
    common_words: frozenset[str] = frozenset()
    """The capitalised first words of mentions that English mostly writes in lower case."""
