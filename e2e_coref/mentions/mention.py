"""A mention with its attributes, and the links among mentions."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from e2e_coref.scores import SpanScores
from e2e_coref.speakers.speech import NARRATOR, Voice
from gapcoref.data_prep.core.documents import Span
from gapcoref.data_prep.core.tags import EntityType, Number

MentionKind = Literal["name", "phrase", "pronoun", "implicit"]
"""An implicit mention has no words. It stands for whoever speaks a quotation or a turn, or is addressed."""
GenderCue = Literal["masculine", "feminine", "implied", ""]
"""`implied` is one that a reader may know and we do not, as that of a first name."""


class Name(NamedTuple):
    """In lower case, so that two mentions of one name are equal."""

    title: str
    words: tuple[str, ...]


@dataclass(frozen=True, eq=False, slots=True)
class TaggedMention:
    span: Span
    score: float = 0.0
    """The ranker's log odds that the span is a mention."""
    kind: MentionKind = "phrase"
    head: int = -1
    """The index of its head word."""
    word: str = ""
    """Its head word, in lower case."""
    name: Name | None = None
    number: Number = ""
    person: Literal[1, 2, 3] = 3
    gender: GenderCue = ""
    type: EntityType | None = None
    paragraph: int = 0
    voice: Voice = NARRATOR
    """Whose words hold it."""
    owner: "TaggedMention | None" = None
    """The "my" or "your" that it begins with."""
    speaker: str | None = None
    """The label of the speaker whom the input says that it is."""
    alias: int | None = None
    """The group of the user's aliases that it is in."""
    is_in_sequence: bool = False
    """Of an implicit speaker, whether its odds already allow for the turns around it."""

    @property
    def probability(self) -> float:
        """That the span is a mention."""
        return (1 + math.tanh(self.score / 2)) / 2

    @property
    def is_he_or_she(self) -> bool:
        return self.kind == "pronoun" and self.gender != ""

    @property
    def is_i(self) -> bool:
        """Whether it is the speaker of its own words: "I", "me", "my", or an implicit speaker."""
        return self.person == 1 and self.number == "singular"

    @property
    def is_quoted(self) -> bool:
        return isinstance(self.voice, int)

    @property
    def is_quoted_speaker(self) -> bool:
        return self.kind == "implicit" and self.is_i and self.is_quoted

    @property
    def is_one_person(self) -> bool:
        """Whether it is a name or a phrase for a single person."""
        return self.kind in ("name", "phrase") and self.type == "person" and self.number == "singular"


Odds = dict[TaggedMention, float]
"""The log odds of each possible antecedent, against having none."""
Links = dict[TaggedMention, Odds]
"""Every mention, with its possible antecedents."""


def links_among(scores: SpanScores, mentions: Mapping[Span, TaggedMention]) -> Links:
    """The ranker's links among these mentions, which are known by the spans that it scored."""
    return {
        mention: {mentions[other]: odds for other, odds in scores.links_of(span).items() if other in mentions}
        for span, mention in mentions.items()
    }
