"""How often a rewritten mention is right, by pronoun and threshold, on OntoGUM dev.

The model has the corpus's words, sentences and paragraphs but, as with raw text, no genre and no speakers.
An edit is right if the words that it puts in are a mention of the true cluster, or its head or name with
the words next to that, and it is a possessive just where the corpus has one.

Recall counts the pronouns whose true cluster has any mention besides personal pronouns, be it only a verb or
"everyone". Of these, a pronoun needs an edit if it is outside quotation marks, is its cluster's first mention
in its sentence, and has no such fuller mention there.

The coefficients and the default threshold are cross-validated in ten folds of documents.
"""

import argparse
import pickle
from collections.abc import Iterator
from functools import cache
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gapcoref.data_prep.core.documents import Span
from gapcoref.data_prep.corpora.tagged_corpora import TaggedDocument, load_tagged
from gapcoref.data_prep.english.heads import head_of
from gapcoref.data_prep.english.words import PERSONAL, THIRD_PERSON, plain_form
from gapcoref.data_prep.text.quotations import find_quotations
from gapcoref.rewriting.rewriter import Change, Rewriter
from gapcoref.rewriting.selection import chosen_changes
from gapcoref.training.confidence import HeldOut, calibrated, resolved, rewriter_of

PRONOUNS = ("he", "him", "his", "she", "her", "hers", "it", "its", "they", "them", "their", "theirs")
ARTICLES = ("the", "a", "an", "this", "that", "these", "those", "one", '"')
FOLDS = 10
BANDS = (0, 0.5, 0.7, 0.85, 0.95, 1.0001)


class Judged(NamedTuple):
    confidence: float
    is_right: bool
    is_needed: bool


class GoldText:
    """The annotators' clusters, tags and trees. It shares no rule with the rewriter."""

    def __init__(self, gold: TaggedDocument):
        self.document, self.tags = gold
        self.words = [plain_form(word).lower() for word in self.document.words]
        self.cluster_of = {span: cluster for cluster in self.document.clusters for span in cluster}
        self.expressions = cache(self._expressions)
        self.possible = dict(self._possible())

    def is_right(self, span: Span, change: Change) -> bool:
        first, last = span
        cluster = self.cluster_of.get(span) or self.cluster_of.get((first, last - 1), ())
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

    def _possible(self) -> Iterator[tuple[Span, bool]]:
        """Each pronoun that has a fuller mention, and whether it needs an edit."""
        quoted = {at for first, last in find_quotations(self.document) for at in range(first, last + 1)}
        sentence = np.digitize(range(len(self.words)), list(accumulate(map(len, self.document.sentences))))
        for (first, last), cluster in self.cluster_of.items():
            fuller = [a for a, b in cluster if a < b or self.words[a] not in PERSONAL]
            if first == last and self.words[first] in PRONOUNS and fuller:
                others = [*fuller, *(a for a, _ in cluster if a < first)]
                yield (first, last), first not in quoted and sentence[first] not in sentence[others]


def plain_words(text: str) -> str:
    return "".join(text.lower().translate(str.maketrans("’‘", "''", '"“”')).split())


def judged(key: GoldText, rewriter: Rewriter, least: float, kind: str) -> Iterator[Judged]:
    """The edits of one row of the table."""
    for index, change in chosen_changes(
        rewriter, least, phrases=kind == "--phrases", every=kind == "--every"
    ):
        is_a_pronoun, word = index in rewriter.pronouns, key.words[index.span[0]]
        if is_a_pronoun != (kind == "--phrases") and (kind == word or kind not in PRONOUNS):
            is_needed = kind == "--every" or key.possible.get(index.span, False)
            yield Judged(change.confidence, key.is_right(index.span, change), is_needed)


def report(pairs: list[tuple[GoldText, Rewriter]], thresholds: list[float]) -> None:
    defaults = [rewriter.annotations.calibration.threshold for _, rewriter in pairs]
    print(f"The default threshold is {min(defaults)} to {max(defaults)}.")
    print("Precision / recall in percent, and the number of edits.")
    print(f"{'':<10}{'count':>6}", *(f"{threshold:>18}" for threshold in ("default", *thresholds)))
    for kind in ("he", "his", "she", "her", "it", "they", "their", "all", "--every", "--phrases"):
        count = sum(
            kind == "--every" or (is_needed and kind in ("all", key.words[span[0]]))
            for key, _ in pairs
            for span, is_needed in key.possible.items()
        )
        cells = []
        for column in (defaults, *([threshold] * len(pairs) for threshold in thresholds)):
            made = [
                own for pair, least in zip(pairs, column, strict=True) for own in judged(*pair, least, kind)
            ]
            precision = 100 * sum(own.is_right for own in made) / max(1, len(made))
            recall = (
                f"{100 * sum(own.is_right and own.is_needed for own in made) / count:.1f}" if count else "-"
            )
            cells.append(f"{precision:.1f} / {recall}, {len(made)}")
        print(f"{kind:<10}{count or '':>6}", *(f"{cell:>18}" for cell in cells))
    confidences, right, _ = np.array([own for pair in pairs for own in judged(*pair, 0, "--every")]).T
    print("\nConfidence     edits   mean  right")
    for band, (low, high) in enumerate(pairwise(BANDS), 1):
        if (own := np.digitize(confidences, BANDS) == band).any():
            shares = f"{100 * confidences[own].mean():>6.1f} {100 * right[own].mean():>6.1f}"
            print(f"{low:.2f} to {high:.2f} {own.sum():>7} {shares}")


def parser_scores(golds: list[TaggedDocument], documents: list[HeldOut]) -> str:
    attached, labelled = np.array(
        [
            (parent == gold.document.parents[at], relation == gold.tags.relations[at])
            for gold, tags in zip(golds, (own.result._annotations.tags for own in documents), strict=True)
            if gold.document.parents
            for at, (parent, relation) in enumerate(zip(tags.parents, tags.relations, strict=True))
        ]
    ).T
    return f"The parser: UAS {attached.mean():.1%}, LAS {(attached & labelled).mean():.1%}."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="base")
    parser.add_argument("--data", default="ontogum:dev", help="or ontogum_open:dev")
    parser.add_argument("--precision", type=float, default=0.96, help="the model's rewriting.precision")
    parser.add_argument("--thresholds", type=float, nargs="+", default=[0.5, 0.7, 0.9])
    parser.add_argument(
        "--keep", type=Path, help="a pickle of the model's results: read if there, else written"
    )
    arguments = parser.parse_args()
    golds, kept = load_tagged(arguments.data), arguments.keep
    if kept and kept.exists():
        documents = pickle.loads(kept.read_bytes())
    else:
        documents = resolved([gold.document for gold in golds], arguments.model)
        if kept:
            kept.write_bytes(pickle.dumps(documents))
    print(parser_scores(golds, documents))
    folds = [
        calibrated([own for at, own in enumerate(documents) if at % FOLDS != n], arguments.precision)
        for n in range(FOLDS)
    ]
    rewriters = (rewriter_of(own.result, folds[at % FOLDS]) for at, own in enumerate(documents))
    report(list(zip(map(GoldText, golds), rewriters, strict=True)), arguments.thresholds)


if __name__ == "__main__":
    main()
