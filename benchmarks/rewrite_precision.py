"""How often a rewritten pronoun is right, by pronoun and threshold, on OntoGUM dev.

The model has the corpus's words and sentences but, as with raw text, no genre and no speakers. An edit is
right if the main mention, less any aside or final 's, has the words of a mention in the pronoun's true
cluster. Recall counts the pronouns whose true cluster has a mention that is not a pronoun.
"""

import argparse
from collections import Counter
from dataclasses import replace
from itertools import accumulate

from gapcoref.data_prep.corpora import load_documents
from gapcoref.data_prep.documents import Document, Span, spaces_after
from gapcoref.data_prep.english import PERSONAL, NameFinder
from gapcoref.data_prep.gap import TextSpan
from gapcoref.data_prep.tokenising import TokenisedText
from gapcoref.resolving.mentions import clusters_of
from gapcoref.resolving.passages import Passage
from gapcoref.resolving.results import Resolution
from gapcoref.rewriting.wording import core_of
from gapcoref.store.models import load_model

PRONOUNS = ("he", "him", "his", "she", "her", "hers", "it", "its", "they", "them", "their", "theirs")

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--model", default="base")
parser.add_argument("--thresholds", type=float, nargs="+", default=[0, 0.5, 0.7, 0.9, 0.97])
arguments = parser.parse_args()


def passage_of(document: Document) -> Passage:
    words = tuple(word.strip() or "_" for word in document.words)
    parts = [word + " " * space for word, space in zip(words, spaces_after(document), strict=True)]
    starts = accumulate(map(len, parts), initial=0)
    offsets = tuple(TextSpan(start, start + len(word)) for start, word in zip(starts, words, strict=False))
    return Passage("".join(parts), TokenisedText(document, offsets), words)


def wording(span: Span, names: NameFinder) -> str:
    first, last = core_of(span, names, possessive=True, plural=True) or span
    return " ".join(names.words[first : last + 1]).lower().removeprefix("the ")


documents = [replace(document, genre="", speakers=None) for document in load_documents("ontogum:dev")]
analyses = load_model(arguments.model, cache=True).analyse(documents, "ontonotes")
made, right, possible = Counter(), Counter(), Counter()
for document, analysis in zip(documents, analyses, strict=True):
    passage, names = passage_of(document), NameFinder(document)
    result = Resolution(passage.text, clusters_of(passage, analysis.decoded), passage)
    truth = {}
    for cluster in document.clusters:
        wordings = {wording(span, names) for span in cluster} - PERSONAL
        truth |= {first: wordings for first, last in cluster if first == last and wordings}
    possible.update(
        key for word in truth if (own := names.words[word].lower()) in PRONOUNS for key in (own, "all")
    )
    for threshold in arguments.thresholds:
        for edit in result.edits(threshold=threshold):
            word, main = result.mention_at(edit.start).word_start, result.cluster_at(edit.start).main
            is_right = wording((main.word_start, main.word_end - 1), names) in truth.get(word, ())
            for key in (names.words[word].lower(), "all"):
                made[key, threshold] += 1
                right[key, threshold] += is_right

print("Precision / recall in percent, at each threshold")
print(f"{'':<7}{'count':>6}", *(f"{threshold:>13}" for threshold in arguments.thresholds))
for key in filter(possible.get, (*PRONOUNS, "all")):
    counts = ((right[key, threshold], made[key, threshold]) for threshold in arguments.thresholds)
    cells = (
        f"{100 * good / all_made:.1f} / {100 * good / possible[key]:.1f}" if all_made else "-"
        for good, all_made in counts
    )
    print(f"{key:<7}{possible[key]:>6}", *(f"{cell:>13}" for cell in cells))
