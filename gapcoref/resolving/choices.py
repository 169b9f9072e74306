"""The arguments and the result of `choose`."""

import re
from dataclasses import dataclass
from numbers import Integral
from typing import Any, NamedTuple, TypeAlias

from gapcoref.data_prep.core.gap import TextSpan
from gapcoref.data_prep.utilities.errors import InputError
from gapcoref.resolving.mentions import Mention
from gapcoref.resolving.passages import Passage

SpanArgument: TypeAlias = str | tuple[int, int] | Mention
"""A span may be given as words of the text, as their (start, end) offsets, or as a mention."""


class Candidate(NamedTuple):
    """A span of the text, with the probability that the pronoun of `Resolver.choose` refers to it."""

    start: int
    end: int
    text: str
    probability: float


@dataclass(frozen=True)
class Choice:
    """The answer of `Resolver.choose`. The candidates' probabilities and `none` sum to one.

    Attributes:
        candidates: Each candidate with its probability, in the order given.
        none: The probability that the pronoun refers to none of them.
        unresolved: Why the text was left unresolved, as one that is not English is. Otherwise None.

    Example:
        >>> choice = gapcoref.load().choose("Tom met Mary after she won.", "she", ["Tom", "Mary"])
        >>> choice.best.text
        'Mary'
    """

    candidates: tuple[Candidate, ...]
    none: float
    unresolved: str | None = None

    @property
    def probabilities(self) -> tuple[float, ...]:
        """The probability of each candidate, in the order given."""
        return tuple(candidate.probability for candidate in self.candidates)

    @property
    def best(self) -> Candidate | None:
        """The likeliest candidate, or None if the pronoun most likely refers to none of them."""
        best = max(self.candidates, key=lambda candidate: candidate.probability, default=None)
        return best if best and best.probability >= self.none else None

    def to_json(self) -> dict[str, Any]:
        data = {"candidates": [candidate._asdict() for candidate in self.candidates], "none": self.none}
        return data | ({"unresolved": self.unresolved} if self.unresolved else {})


def locate_pronoun(passage: Passage, pronoun: SpanArgument) -> TextSpan:
    """Finds the pronoun's offsets. Words that occur more than once are refused."""
    first, *others = spans = _occurrences(passage, pronoun)
    if others:
        listed = ", ".join(str(tuple(span)) for span in spans[:5])
        raise InputError(f"{pronoun!r} occurs {len(spans)} times; give its offsets, such as {listed}")
    return first


def locate_candidate(passage: Passage, candidate: SpanArgument, pronoun: TextSpan) -> TextSpan:
    """Finds a candidate's offsets: its last occurrence before the pronoun, or else its first after it."""
    spans = _occurrences(passage, candidate)
    span = next((span for span in reversed(spans) if span.start < pronoun.start), spans[0])
    if pronoun.contains(span):
        raise InputError(f"the candidate {candidate!r} is the pronoun itself")
    return span


def _occurrences(passage: Passage, given: object) -> list[TextSpan]:
    text = passage.text
    if isinstance(given, str):
        pattern = r"\s+".join(map(re.escape, given.split()))
        found = re.finditer(rf"(?<![^\W_]){pattern}(?![^\W_])", text) if pattern else ()
        # A name in a link's address is no word of the text.
        if spans := list(filter(passage.tokenised.word_span, (TextSpan(*match.span()) for match in found))):
            return spans
        raise InputError(f"{given!r} is not among the words of the text")
    offsets = (given.start, given.end) if isinstance(given, Mention) else given
    match offsets:
        case (Integral() as start, Integral() as end):
            span = TextSpan(int(start), int(end))
            if 0 <= span.start < span.end <= len(text):
                return [span]
            raise InputError(f"{tuple(span)} is not a span of the text, which has {len(text):,} characters")
    raise InputError(f"expected words of the text or their (start, end) offsets, not {given!r:.60}")
