"""How often a rewritten mention is right, by pronoun and threshold, on OntoGUM dev.

The model has the corpus's words, sentences and paragraphs but, as with raw text, no genre and no speakers.
An edit is right if the words that it puts in are a mention of the true cluster, or its head or name with
the words next to that, and it is a possessive just where the corpus has one. Recall counts the pronouns whose
true cluster has any mention besides personal pronouns, be it only a verb or "everyone".

Each document's confidences come from coefficients fitted on the other documents. --fit also fits them on
all, and writes them into the package.
"""

import argparse
import json
import pickle
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_expit

from gapcoref import Resolution
from gapcoref.data_prep.core.documents import Span
from gapcoref.data_prep.corpora.tagged_corpora import TaggedDocument, load_tagged
from gapcoref.data_prep.english.heads import head_of
from gapcoref.data_prep.english.words import PERSONAL, THIRD_PERSON, plain_form
from gapcoref.data_prep.text.tokenising import spell_out
from gapcoref.resolving.passages import Passage
from gapcoref.resolving.resolver import load
from gapcoref.rewriting.confidence import COEFFICIENTS, EditFeatures
from gapcoref.rewriting.rewriter import Change, Rewriter
from gapcoref.rewriting.tagged_text import TaggedText

PRONOUNS = ("he", "him", "his", "she", "her", "hers", "it", "its", "they", "them", "their", "theirs")
ARTICLES = ("the", "a", "an", "this", "that", "these", "those", "one", '"')
BANDS = (0, 0.5, 0.7, 0.85, 0.95, 1.0001)
PRIOR = np.array([name == "weakest_link" for name in EditFeatures._fields], float)
"""Towards which the fit is drawn: the ranker's own odds."""


class Judged(NamedTuple):
    document: int
    kind: str
    change: Change
    is_right: bool


class Key:
    """The annotators' clusters, tags and trees. It shares no rule with the rewriter."""

    def __init__(self, gold: TaggedDocument):
        self.document, self.tags = gold
        self.words = [plain_form(word).lower() for word in self.document.words]
        self.cluster_of = {span: cluster for cluster in self.document.clusters for span in cluster}
        self.expressions = cache(self._expressions)

    def is_right(self, change: Change) -> bool:
        first, last = change.span
        cluster = self.cluster_of.get(change.span) or self.cluster_of.get((first, last - 1), ())
        put_in = plain_words(
            next(e.replacement for e in change.edits if change.phrase.text.lower() in e.replacement.lower())
        )
        phrase = plain_words(change.phrase.text)
        is_possessive = put_in.removeprefix(phrase) in ("'s", "'")
        should_be = self.tags.xpos[last] in ("PRP$", "POS") or self.words[last] in ("his", "hers", "theirs")
        words = change.phrase.text.split()
        bare = plain_words("".join(words[words[0].lower() in ARTICLES :]))
        return is_possessive == should_be and not {phrase, bare}.isdisjoint(self.expressions(cluster, 2))

    def _expressions(self, cluster: tuple[Span, ...], depth: int) -> set[str]:
        """Every run of a mention's words that holds its head, or a name that depends on the head."""
        found = set()
        for first, last in cluster:
            head = head_of((first, last), self.document)
            if self.tags.upos[head] not in ("NOUN", "PROPN") and not self.document.words[head].istitle():
                continue
            cores = [head, *(at for at in range(head + 1, last + 1) if self._is_name_of(at, head))]
            for start in range(first, min(cores[-1], first + 20) + 1):
                runs = {""}
                for at in range(start, min(last, start + 14) + 1):
                    runs = {run + word for run in runs for word in self._spellings(at, depth)}
                    if any(start <= core <= at for core in cores):
                        found |= runs
        return found - PERSONAL

    def _is_name_of(self, at: int, head: int) -> bool:
        parents = self.document.parents or ()
        is_flat = parents[at] == head and self.words[at - 1] not in ("of", "and", "in") and at - head < 4
        is_given = self.words[at - 1] in ("called", "named") or (
            parents[at] == head and self.words[at - 1] == ","
        )
        return self.tags.upos[at] == "PROPN" and (is_flat or is_given)

    def _spellings(self, at: int, depth: int) -> set[str]:
        """A possessive pronoun within a mention may have been replaced in its turn."""
        own = {plain_words(self.words[at])}
        if self.words[at] not in THIRD_PERSON or self.tags.xpos[at] != "PRP$" or not depth:
            return own
        owners = self.expressions(self.cluster_of.get((at, at), ()), depth - 1)
        return own | {the + owner + mark for owner in owners for mark in ("'s", "'") for the in ("", "the")}

    def possible(self) -> Iterator[str]:
        for (first, last), cluster in self.cluster_of.items():
            if first == last and self.words[first] in PRONOUNS:
                fuller = [(a, b) for a, b in cluster if a < b or self.words[a] not in PERSONAL]
                has_a_noun = any(
                    self.tags.upos[head_of(span, self.document)] in ("NOUN", "PROPN") for span in fuller
                )
                yield from [self.words[first], "all"] * bool(fuller) + ["with a noun"] * has_a_noun


def plain_words(text: str) -> str:
    return "".join(text.lower().translate(str.maketrans("’‘", "''", '"“”')).split())


def resolved(golds: list[TaggedDocument], model: str) -> list[Resolution]:
    documents = (replace(gold.document, genre="", speakers=None, clusters=(), source=None) for gold in golds)
    # Nothing of the annotation may reach the model or the grammar.
    passages = (Passage(*spell_out(replace(own, heads=None, parents=None)), own.words) for own in documents)
    return list(load(model).resolve_many(passages))  # type: ignore[arg-type]


def judged(number: int, key: Key, result: Resolution, coefficients: dict[str, float]) -> Iterator[Judged]:
    text = TaggedText(result.text, result._passage.tokenised, result._passage.layout, result._annotations)
    rewriter = Rewriter(text, result._annotations, speakers=False, coefficients=coefficients)
    for change in rewriter.pronouns.values():
        yield Judged(number, key.words[change.span[0]], change, key.is_right(change))
    for change in rewriter.descriptions.values():
        yield Judged(number, "phrases", change, key.is_right(change))


def fit(edits: list[Judged]) -> dict[str, float]:
    """Logistic regression."""
    x = np.array([edit.change.features for edit in edits], float)
    signs = np.array([2 * edit.is_right - 1 for edit in edits])
    best = minimize(lambda w: np.square(w - PRIOR).sum() - log_expit(signs * (x @ w)).sum(), PRIOR).x
    return dict(zip(EditFeatures._fields, best.round(3).tolist(), strict=True))


def report(edits: list[Judged], possible: Counter[str], thresholds: list[float]) -> None:
    confidences = np.array([edit.change.confidence for edit in edits])
    kinds, right = np.array([e.kind for e in edits]), np.array([e.is_right for e in edits])
    print("Precision / recall in percent, at each threshold. For phrases, precision / the number of edits.")
    print(f"{'':<12}{'count':>6}", *(f"{threshold:>13}" for threshold in thresholds))
    for kind in [*filter(possible.get, PRONOUNS), "all", "with a noun", "phrases"]:
        own = kinds != "phrases" if kind in ("all", "with a noun") else kinds == kind
        cells = []
        for threshold in thresholds:
            made = right[own & (confidences >= threshold)]
            recall = f"{100 * made.sum() / possible[kind]:.1f}" if possible[kind] else len(made)
            cells.append(f"{100 * made.mean():.1f} / {recall}" if len(made) else "-")
        print(f"{kind:<12}{possible[kind] or '':>6}", *(f"{cell:>13}" for cell in cells))
    print("\nConfidence     edits   mean  right")
    for band, (low, high) in enumerate(pairwise(BANDS), 1):
        if (own := np.digitize(confidences, BANDS) == band).any():
            shares = f"{100 * confidences[own].mean():>6.1f} {100 * right[own].mean():>6.1f}"
            print(f"{low:.2f} to {high:.2f} {own.sum():>7} {shares}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="base")
    parser.add_argument("--thresholds", type=float, nargs="+", default=[0, 0.5, 0.7, 0.8, 0.9])
    parser.add_argument("--fit", action="store_true", help=f"write {COEFFICIENTS.name}")
    parser.add_argument(
        "--keep", type=Path, help="a pickle of the model's results: read if there, else written"
    )
    arguments = parser.parse_args()
    golds, kept = load_tagged("ontogum:dev"), arguments.keep
    results = pickle.loads(kept.read_bytes()) if kept and kept.exists() else resolved(golds, arguments.model)
    if kept and not kept.exists():
        kept.write_bytes(pickle.dumps(results))
    documents = list(enumerate(zip(map(Key, golds), results, strict=True)))
    prior = dict(zip(EditFeatures._fields, PRIOR, strict=True))
    edits = [edit for number, pair in documents for edit in judged(number, *pair, prior)]
    held_out = [
        edit
        for number, pair in documents
        for edit in judged(number, *pair, fit([other for other in edits if other.document != number]))
    ]
    report(
        held_out, Counter(kind for _, (key, _) in documents for kind in key.possible()), arguments.thresholds
    )
    if arguments.fit:
        COEFFICIENTS.write_text(json.dumps(fit(edits), indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
