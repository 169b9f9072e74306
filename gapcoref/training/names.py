"""Fits the scorer of name pairs, and writes its coefficients as JSON. It runs no network."""

import argparse
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from e2e_coref.mentions.mention import Name
from e2e_coref.mentions.names import name_of
from e2e_coref.names.evidence import NameEvidence
from e2e_coref.names.uses import uses_of_names
from e2e_coref.speakers.speech import Speech
from gapcoref.data_prep.core.documents import Document
from gapcoref.data_prep.corpora.pdnc import Novel, load_novels
from gapcoref.data_prep.corpora.tagged_corpora import TaggedDocument, load_tagged
from gapcoref.data_prep.english.words import PERSONAL, TITLES
from gapcoref.data_prep.text.reading import read_text
from gapcoref.data_prep.text.tokenising import tokenise
from gapcoref.data_prep.utilities.atomic import write_text

_PENALTY = 0.1


class LabelledNames(NamedTuple):
    evidence: NameEvidence
    people: dict[Name, object]
    """Whose each name is, where the corpus says so."""

    def pairs(self) -> Iterator[tuple[dict[str, float], bool]]:
        for one, other in combinations(self.people, 2):
            yield self.evidence.features(one, other), self.people[one] == self.people[other]


def load_names(dataset: str) -> list[LabelledNames]:
    if dataset.startswith("pdnc:"):
        return list(map(_of_novel, load_novels(dataset)))
    return list(map(_of_clusters, load_tagged(dataset)))


def _evidence_by_capitals(document: Document) -> NameEvidence:
    """In edited prose, capitals stand in for the tagger, which would take half an hour over the novels."""
    counts = Counter(document.words)
    inner = Counter(word for before, word in pairwise(document.words) if before.islower() or before.istitle())
    proper = {
        word
        for word in counts
        if word[:1].isupper() and not word.isupper() and word.lower() not in PERSONAL
        if inner[word] >= counts[word.lower()] or word.lower().rstrip(".") in TITLES
    }
    return NameEvidence(uses_of_names(Speech(document), [word in proper for word in document.words]))


def _of_novel(novel: Novel) -> LabelledNames:
    """Only speakers count, since many of the corpus's other characters are aliases that nobody joined."""
    evidence = _evidence_by_capitals(read_text(novel.text, "auto")[0].document)
    speakers = {own.speaker for own in novel.quotations}
    owners: dict[Name, set[str]] = {}
    for character in novel.characters:
        for alias in sorted(character.aliases) if character.name in speakers else ():
            owners.setdefault(name_of(tokenise(alias).document.words), set()).add(character.name)
    return LabelledNames(
        evidence, {name: own for name, own in owners.items() if len(own) == 1 and name in evidence.uses}
    )


def _of_clusters(text: TaggedDocument) -> LabelledNames:
    """A name is the person's whom it mostly mentions."""
    evidence, types = _evidence_by_capitals(text.document), text.tags.types
    cluster_of = {span: own for own in text.document.clusters for span in own if types.get(span) == "person"}
    people: dict[Name, object] = {}
    for name, uses in evidence.uses.items():
        if clusters := Counter(cluster_of[span] for span in uses.spans if span in cluster_of):
            [(people[name], _)] = clusters.most_common(1)
    return LabelledNames(evidence, people)


def fitted(pairs: Sequence[tuple[dict[str, float], bool]]) -> dict[str, float]:
    names = sorted({name for features, _ in pairs for name in features})
    features = np.array([[own.get(name, 0) for name in names] for own, _ in pairs])
    signs = np.array([2 * is_one - 1 for _, is_one in pairs])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        margins = signs * (features @ weights)
        gradient = 2 * _PENALTY * weights - features.T @ (signs * expit(-margins))
        return _PENALTY * weights @ weights - log_expit(margins).sum(), gradient

    best = minimize(loss, np.zeros(len(names)), jac=True).x
    return dict(zip(names, best.round(2).tolist(), strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the JSON file to write")
    parser.add_argument("datasets", nargs="+", help="such as litbank:train and pdnc:train")
    arguments = parser.parse_args()
    pairs = [pair for dataset in arguments.datasets for own in load_names(dataset) for pair in own.pairs()]
    write_text(arguments.out, json.dumps(fitted(pairs), indent=2) + "\n")


if __name__ == "__main__":
    main()
