"""After "Nils met Rhea", "they" is both. No one span is its antecedent, so it gets neither of them."""

from bisect import bisect_right
from dataclasses import replace
from itertools import accumulate

from e2e_coref.decoding import IMPOSSIBLE, SpanScores
from e2e_coref.features import Features
from e2e_coref.gender.clues import Clues
from e2e_coref.gender.excerpts import UNSURE
from e2e_coref.tagging.tagger import Tagger, Tagging
from gapcoref.data_prep.documents import Span
from gapcoref.data_prep.english import PLURAL

_MAY_BE_SEVERAL = PLURAL - {"themself"}


def without_split_antecedents(features: Features, scores: SpanScores, tagger: Tagger) -> SpanScores:
    """Where "they" may go to one named person, and that one's sentence has named another before it."""
    clues, barred = Clues(features.document, ()), list[tuple[int, int]]()
    for they in features.pronouns.tolist():
        odds = scores.links_of((they, they)) if clues.words[they] in _MAY_BE_SEVERAL else {}
        best = max(odds, key=odds.__getitem__, default=None)
        if not best or odds[best] <= UNSURE[0] or not clues.is_one_person(best):
            continue
        sentence = clues.sentence(best[0])
        people = [span for span in _named_people(features, sentence, tagger) if span[1] < they]
        if len(people) > 1 and any(first <= best[1] <= last + 1 for first, last in people):
            row = scores.index_of[they, they]
            for column, index in enumerate(scores.antecedents[row].tolist(), 1):
                if scores.spans[index][0] in sentence and clues.is_one_person(scores.spans[index]):
                    barred.append((row, column))
    if not barred:
        return scores
    values = scores.scores.copy()
    values[tuple(zip(*barred, strict=True))] = IMPOSSIBLE
    return replace(scores, scores=values)


def _named_people(features: Features, sentence: range, tagger: Tagger) -> list[Span]:
    """The runs of proper nouns that are people. It is seldom asked, so only this sentence is tagged."""
    number = bisect_right(list(accumulate(map(len, features.document.sentences))), sentence.start)
    tagging, runs = Tagging(tagger), list[Span]()
    tagging.read(features.crop(number, number + 1))
    for word, upos in enumerate(tagging.tags(()).upos):
        if upos == "PROPN":
            runs.append((runs.pop()[0] if runs and runs[-1][1] == word - 1 else word, word))
    people = (span for span, kind in tagging.tags(runs).types.items() if kind == "person")
    return [(sentence.start + first, sentence.start + last) for first, last in people]
