"""The baselines of the GAP paper (Webster et al. 2018): five rules that each pick one name."""

import zlib
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from gap_head.answering import Explained, Spans
from gap_head.ensemble.parsing import ParsedExample, parse_groups
from gap_head.ensemble.syntax import (
    head_of,
    is_precluded,
    parse_distance,
    person_names,
    role_of,
    words_between,
)
from gapcoref.data_prep.core.documents import Span
from gapcoref.data_prep.core.gap import GapAnswer, GapExample

SETTINGS: tuple[Spans, ...] = ("given", "detected")


def token_distance(passage: ParsedExample, names: Sequence[Span]) -> Span:
    return min(names, key=lambda name: words_between(name, passage.mentions[0]))


def topical_entity(passage: ParsedExample, names: Sequence[Span]) -> Span:
    """The nearest name that holds the most frequent word of the text's names."""

    def words(name: Span) -> Sequence[str]:
        return passage.text.document.words[name[0] : name[1] + 1]

    counts = Counter(word for name in person_names(passage.parse) for word in words(name))
    frequency = {name: max(counts[word] for word in words(name)) for name in names}
    return token_distance(passage, [name for name in names if frequency[name] == max(frequency.values())])


def syntactic_distance(passage: ParsedExample, names: Sequence[Span]) -> Span:
    pronoun = head_of(passage.parse, passage.mentions[0])
    arcs = {name: parse_distance(pronoun, head_of(passage.parse, name)) for name in _allowed(passage, names)}
    return token_distance(passage, [name for name in arcs if arcs[name] == min(arcs.values())])


def parallelism(passage: ParsedExample, names: Sequence[Span]) -> Span:
    role = role_of(head_of(passage.parse, passage.mentions[0]))
    alike = [name for name in _allowed(passage, names) if role_of(head_of(passage.parse, name)) == role]
    return token_distance(passage, alike) if role and alike else syntactic_distance(passage, names)


def _allowed(passage: ParsedExample, names: Sequence[Span]) -> Sequence[Span]:
    """If binding rules out every name, the parse is more likely wrong than the row."""
    pronoun = head_of(passage.parse, passage.mentions[0])
    return [name for name in names if not is_precluded(pronoun, head_of(passage.parse, name))] or names


CUE_RULES: dict[str, Callable[[ParsedExample, Sequence[Span]], Span]] = {
    rule.__name__: rule for rule in (token_distance, topical_entity, syntactic_distance, parallelism)
}
"""All but `random`."""


@dataclass
class Baseline:
    system: str
    seed: int
    tables: dict[str, list[list[float]]] = field(default_factory=dict)
    """By setting: the probabilities of A, B and neither when the rule picks A, B or neither."""
    trained_on: dict[str, list[str]] = field(default_factory=dict)
    cache: bool = False

    def pick(self, passage: ParsedExample, spans: Spans) -> Span | None:
        """With `detected`, A and B play no part."""
        names = passage.mentions[1:] if spans == "given" else person_names(passage.parse)
        if not names:
            return None
        if self.system != "random":
            return CUE_RULES[self.system](passage, names)
        # Seeded by the row, so that its answer does not depend on the rest of the file.
        row = zlib.crc32(ascii((passage.example.text, passage.mentions[0])).encode())
        return names[np.random.default_rng([self.seed, row]).integers(len(names))]

    def fit(self, passages: Sequence[ParsedExample]) -> None:
        for spans in SETTINGS:
            counts = np.ones((3, 3))  # Add-one smoothing.
            for passage in passages:
                assert passage.example.labels
                counts[_outcome(self._labels(passage, spans)), _outcome(passage.example.labels)] += 1
            self.tables[spans] = (counts / counts.sum(axis=1, keepdims=True)).tolist()

    def fill_cache(self, examples: Sequence[GapExample], description: str) -> None:
        """Parses are quick, and kept as they are made."""

    def answer(self, examples: Sequence[GapExample], spans: Spans) -> list[GapAnswer]:
        groups = parse_groups(examples, cached=self.cache)
        return [self.answer_passage(passage, spans) for group in groups for passage in group]

    def explain(self, examples: Sequence[GapExample], spans: Spans) -> Explained:
        """A rule is its own explanation."""
        return Explained(self.answer(examples, spans), {})

    def answer_passage(self, passage: ParsedExample, spans: Spans) -> GapAnswer:
        """The labels are the rule's own, even where another outcome is more probable."""
        labels = self._labels(passage, spans)
        a, b, neither = self.tables[spans][_outcome(labels)]
        return GapAnswer(passage.example.id, labels, (a, b, neither))

    def _labels(self, passage: ParsedExample, spans: Spans) -> tuple[bool, bool]:
        name, example = self.pick(passage, spans), passage.example
        if spans == "given":
            return name == passage.mentions[1], name != passage.mentions[1]
        clusters = [(example.pronoun, passage.text.text_span(name))] if name else []
        return GapAnswer.from_clusters(example, clusters).labels


def _outcome(labels: tuple[bool, bool]) -> int:
    return (*labels, True).index(True)
