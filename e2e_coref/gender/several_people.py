"""After "Nils met Rhea", "they" is both. No one span is its antecedent, so it gets neither of them."""

from dataclasses import replace
from functools import cache

from e2e_coref.decoding import IMPOSSIBLE, SpanScores
from e2e_coref.features import Features
from e2e_coref.gender.clues import Clues
from e2e_coref.tagging.tagger import Tagger, Tagging
from gapcoref.data_prep.documents import Span
from gapcoref.data_prep.english import PLURAL

_MAY_BE_SEVERAL = PLURAL - {"themself"}


def without_split_antecedents(features: Features, scores: SpanScores, tagger: Tagger) -> SpanScores:
    """Where "they" would go to one named person, and that one's sentence has named another before it."""
    clues, values = Clues(features.document, ()), scores.scores.copy()

    @cache
    def tagging() -> Tagging:
        tagged = Tagging(tagger)
        tagged.read(features)
        return tagged

    for they in features.pronouns.tolist():
        odds = scores.links_of((they, they)) if clues.words[they] in _MAY_BE_SEVERAL else {}
        best = max(odds, key=odds.__getitem__, default=None)
        if not best or odds[best] <= 0 or not clues.is_one_person(best):
            continue
        sentence = clues.sentence(best[0])
        people = _named_people(tagging(), range(sentence.start, min(they, sentence.stop)))
        if len(people) > 1 and any(first <= best[1] <= last + 1 for first, last in people):
            row = scores.index_of[they, they]
            for column, index in enumerate(scores.antecedents[row].tolist(), 1):
                if scores.spans[index][0] in sentence and clues.is_one_person(scores.spans[index]):
                    values[row, column] = IMPOSSIBLE
    return replace(scores, scores=values)


def _named_people(tagging: Tagging, words: range) -> list[Span]:
    """The runs of proper nouns that are people."""
    upos, runs = tagging.tags(()).upos, list[Span]()
    for word in words:
        if upos[word] == "PROPN":
            runs.append((runs.pop()[0] if runs and runs[-1][1] == word - 1 else word, word))
    return [span for span, kind in tagging.tags(runs).types.items() if kind == "person"]
