"""Each word's part of speech, its dependency relation, and whether it is one of the row's mentions."""

import numpy as np

from gap_head.ensemble.parsing import Passage

_PARTS_OF_SPEECH = "ADJ ADP ADV AUX CCONJ DET NOUN NUM PART PRON PROPN PUNCT SCONJ VERB".split()  # noqa: SIM905
_RELATIONS = (  # noqa: SIM905
    "ROOT acl advcl advmod agent amod appos attr aux auxpass case cc ccomp compound conj dative det dobj "
    "mark nmod npadvmod nsubj nsubjpass nummod oprd pcomp pobj poss prep punct relcl xcomp"
).split()
_MARKS = ("pronoun", "candidate", "a candidate's word", "the pronoun's word")
_IDS = {tag: id for id, tag in enumerate((*_PARTS_OF_SPEECH, *_RELATIONS, *_MARKS), 1)}
TAGS = len(_IDS) + 1


def word_tags(passage: Passage) -> np.ndarray:
    """[words, 3] rows of one table, whose row 0 is any other tag. A and B are marked alike."""
    parse, (pronoun, *candidates) = passage.parse, passage.mentions
    by_word = {token.lower_: "a candidate's word" for a, b in candidates for token in parse[a : b + 1]}
    by_word[parse[pronoun[0]].lower_] = "the pronoun's word"
    marks = [by_word.get(token.lower_, "") for token in parse]
    for (first, last), mark in zip(passage.mentions, ("pronoun", "candidate", "candidate"), strict=True):
        marks[first : last + 1] = [mark] * (last + 1 - first)
    tags = ((token.pos_, token.dep_, mark) for token, mark in zip(parse, marks, strict=True))
    return np.array([[_IDS.get(tag, 0) for tag in own] for own in tags], np.int32)
