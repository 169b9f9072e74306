"""Counts a corpus's cluster errors of each class, what they cost, and where they fall."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

import numpy as np

from gapcoref.data_prep.utilities.messages import counted
from gapcoref.eval.errors.analysis import ErrorAnalysis, ScoredOutcome
from gapcoref.eval.errors.corrections import CORRECTIONS, Corrector, Fault
from gapcoref.eval.errors.mentions import MENTION_TYPES, MentionDescriber
from gapcoref.eval.metrics.clusters import conll_f1, count
from gapcoref.eval.metrics.document_pairs import DocumentPair
from gapcoref.eval.tables import Table


class ErrorClass(NamedTuple):
    label: str
    meaning: str
    mention: str
    related: str
    """`mention` and `related` introduce the two spans of an example."""


CLASSES = {
    "span_error": ErrorClass("Span error", "The right mention with the wrong edges.", "predicted", "gold"),
    "conflated_entities": ErrorClass(
        "Conflated entities", "Two entities were joined as one.", "mention", "wrongly linked to"
    ),
    "divided_entity": ErrorClass(
        "Divided entity", "One entity was split in two.", "mention", "should link to"
    ),
    "extra_mention": ErrorClass(
        "Extra mention", "A span that is no mention was put in a real entity.", "extra", "linked to"
    ),
    "extra_entity": ErrorClass("Extra entity", "No mention of this entity is real.", "extra", "along with"),
    "missing_mention": ErrorClass(
        "Missing mention", "The entity was found, but not this mention.", "missing", "should link to"
    ),
    "missing_entity": ErrorClass(
        "Missing entity", "No mention of this entity was found.", "missing", "along with"
    ),
}
_DISTANCES = {"same sentence": 0, "1 sentence": 1, "2-4 sentences": 4, "5+ sentences": float("inf")}
_NO_LINK = "no link"


@dataclass(frozen=True)
class ClusterError(ScoredOutcome):
    fault: Fault
    mentions: MentionDescriber = field(repr=False)

    def to_json(self) -> dict[str, Any]:
        _, mention, related = self.fault
        return {
            "class": self.kind,
            "document": self.id,
            **self.facets,
            "mention": self.mentions.describe(mention),
            "related": related and self.mentions.describe(related),
        }

    def __str__(self) -> str:
        (_, mention, related), names = self.fault, CLASSES[self.kind]
        return self.mentions.example(mention, related, (names.mention, names.related), self.facets["type"])


@dataclass(frozen=True)
class ClusterErrors(ErrorAnalysis[ClusterError]):
    """The errors of a corpus are kept in the order of the text."""

    conll_f1: float
    labels: ClassVar = {kind: names.label for kind, names in CLASSES.items()}
    facets: ClassVar = {"type": "Mention type", "distance": "Distance", "genre": "Genre"}
    order = (*MENTION_TYPES, *_DISTANCES, _NO_LINK)

    def breakdown(self, facet: str) -> dict[str, dict[str, int]]:
        """Counts the errors by the facet's value, and then by class."""
        return {value: self.counts(group) for value, group in self.groups(facet).items()}

    def breakdown_table(self, facet: str) -> Table:
        headers = ["Span", "Conflated", "Divided", "Extra m.", "Extra e.", "Missing m.", "Missing e.", "All"]
        rows = [
            [value, *(f"{n:,}" for n in (*counts.values(), sum(counts.values())))]
            for value, counts in self.breakdown(facet).items()
        ]
        return Table([self.facets[facet], *headers], rows)

    def summary(self) -> list[str | Table]:
        headline = f"CoNLL F1 {self.conll_f1:.2f}, with {counted(len(self.errors), 'error')}"
        rows = [[self.labels[own], f"{n:,}", f"{self.gains[own]:+.2f}"] for own, n in self.counts().items()]
        classes = Table(["Class", "Errors", "F1 if corrected"], rows)
        return [headline, classes, *map(self.breakdown_table, self.facets)]

    def summary_json(self) -> dict[str, Any]:
        return {
            "conll_f1": self.conll_f1,
            "classes": {kind: {"count": n, "gain": self.gains[kind]} for kind, n in self.counts().items()},
            "breakdowns": {facet: self.breakdown(facet) for facet in self.facets},
        }


def _located(fault: Fault, mentions: MentionDescriber) -> ClusterError:
    distance = _NO_LINK
    if fault.related and fault.kind != "span_error":
        apart = abs(mentions.sentence_of(fault.mention) - mentions.sentence_of(fault.related))
        distance = next(name for name, most in _DISTANCES.items() if apart <= most)
    genre = mentions.document.genre or "unknown"
    facets = {"type": mentions.type_of(fault.mention), "distance": distance, "genre": genre}
    return ClusterError(fault.kind, mentions.document.key, facets, fault, mentions)


def find_cluster_errors(pairs: Sequence[DocumentPair], *, drop_singletons: bool = False) -> ClusterErrors:
    """Classifies the errors. `drop_singletons` also drops the singletons that a correction leaves behind."""
    errors, counts = [], []
    for pair in pairs:
        corrector = Corrector(pair)
        faults = sorted(corrector.faults(), key=lambda fault: (fault.mention, fault.kind))
        errors += [_located(fault, corrector.mentions) for fault in faults]
        response = [list(entity) for entity in pair.response]
        versions = [response, *(CORRECTIONS[kind](corrector, response) for kind in CLASSES)]
        if drop_singletons:
            versions = [[entity for entity in version if len(entity) > 1] for version in versions]
        counts.append([count(pair.key, version, conll_only=True) for version in versions])
    before, *after = conll_f1(np.sum(counts, axis=0)).tolist()
    gains = {kind: f1 - before for kind, f1 in zip(CLASSES, after, strict=True)}
    return ClusterErrors(errors, gains, before)
