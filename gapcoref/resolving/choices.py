"""The arguments and the result of `choose`."""

import re
from dataclasses import dataclass
from numbers import Integral
from typing import Any, NamedTuple, TypeAlias

from gapcoref.data_prep.errors import InputError
from gapcoref.data_prep.gap import TextSpan
from gapcoref.resolving.mentions import Mention
from gapcoref.resolving.passages import Passage

Place: TypeAlias = str | tuple[int, int] | Mention
"""Words of a text, their (start, end) offsets, or a mention."""


class Candidate(NamedTuple):
    start: int
    end: int
    text: str
    probability: float


@dataclass(frozen=True)
class Choice:
    """The candidates' probabilities and `none` sum to one."""

    candidates: tuple[Candidate, ...]
    """In the order given."""
    none: float

    @property
    def probabilities(self) -> tuple[float, ...]:
        return tuple(candidate.probability for candidate in self.candidates)

    @property
    def best(self) -> Candidate | None:
        """None if the pronoun most likely refers to none of them."""
        best = max(self.candidates, key=lambda candidate: candidate.probability, default=None)
        return best if best and best.probability >= self.none else None

    def to_json(self) -> dict[str, Any]:
        return {"candidates": [candidate._asdict() for candidate in self.candidates], "none": self.none}


def locate_pronoun(passage: Passage, pronoun: Place) -> TextSpan:
    first, *others = places = _places(passage, pronoun)
    if others:
        listed = ", ".join(str(tuple(place)) for place in places[:5])
        raise InputError(f"{pronoun!r} occurs {len(places)} times; give its offsets, such as {listed}")
    return first


def locate_candidate(passage: Passage, candidate: Place, pronoun: TextSpan) -> TextSpan:
    """Of several occurrences, the last before the pronoun, or else the first after it."""
    places = _places(passage, candidate)
    place = next((place for place in reversed(places) if place.start < pronoun.start), places[0])
    if pronoun.contains(place):
        raise InputError(f"the candidate {candidate!r} is the pronoun itself")
    return place


def _places(passage: Passage, given: object) -> list[TextSpan]:
    text = passage.text
    if isinstance(given, str):
        pattern = r"\s+".join(map(re.escape, given.split()))
        found = re.finditer(rf"(?<![^\W_]){pattern}(?![^\W_])", text) if pattern else ()
        # A name in a link's address is no word of the text.
        if places := list(filter(passage.tokenised.word_span, (TextSpan(*match.span()) for match in found))):
            return places
        raise InputError(f"{given!r} is not among the words of the text")
    offsets = (given.start, given.end) if isinstance(given, Mention) else given
    match offsets:
        case (Integral() as start, Integral() as end):
            span = TextSpan(int(start), int(end))
            if 0 <= span.start < span.end <= len(text):
                return [span]
            raise InputError(f"{tuple(span)} is not a span of the text, which has {len(text):,} characters")
    raise InputError(f"expected words of the text or their (start, end) offsets, not {given!r:.60}")
