"""The features of Clark and Manning (2016): word vectors around a mention, and measures of it."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import Any

import numpy as np

from e2e_coref.layers.basic import BUCKET_STARTS, DISTANCE_BUCKETS
from gap_head.ensemble.parsing import ParsedExample
from gap_head.ensemble.syntax import head_of, person_names, sentences_between
from gapcoref.data_prep.core.documents import Span
from gapcoref.data_prep.english.words import PERSONAL

SLOTS = (
    *("head", "parent", "first", "last", "second before", "before", "after", "second after"),
    *("five before", "five after", "mention", "sentence", "document"),
)
TYPES = ("pronoun", "nominal", "proper", "list")
MEASURES = len(TYPES) + 4 + 3 * (DISTANCE_BUCKETS + 1)


def slot_vectors(passage: ParsedExample, vectors: np.ndarray) -> np.ndarray:
    """[3, S, D] the mean vector of each slot's words. A slot that lies outside the text is zero."""
    shares = np.zeros((len(passage.mentions), len(SLOTS), len(vectors)), np.float32)
    for slots, (first, last) in zip(shares, passage.mentions, strict=True):
        head = head_of(passage.parse, (first, last))
        parent = -1 if head.head == head else head.head.i
        single = (head.i, parent, first, last, first - 2, first - 1, last + 1, last + 2)
        stretches = (
            *((word, word + 1) for word in single),
            (first - 5, first),
            (last + 1, last + 6),
            (first, last + 1),
            (head.sent.start, head.sent.end),
            (0, len(vectors)),
        )
        for slot, (start, stop) in zip(slots, stretches, strict=True):
            slot[max(0, start) : max(0, stop)] = 1
    return shares / np.maximum(1, shares.sum(axis=2, keepdims=True)) @ vectors


def measures(passage: ParsedExample) -> np.ndarray:
    """[3, MEASURES] each mention's type, position, length and nesting, and its distances from the pronoun."""
    parse, pronoun, mentions = passage.parse, passage.mentions[0], all_mentions(passage)
    rows = []
    for span in passage.mentions:
        earlier, later = sorted((span, pronoun))
        rows.append(
            [
                *one_hot(mention_type(parse, span), TYPES),
                bisect_left(mentions, span) / len(mentions),
                any(other != span and other[0] <= span[0] and span[1] <= other[1] for other in mentions),
                *bucketed(span[1] - span[0] + 1),
                *bucketed(sentences_between(parse[span[0]], parse[pronoun[0]])),
                *bucketed(sum(earlier[1] < first and last < later[0] for first, last in mentions)),
                later[0] <= earlier[1],
                span > pronoun,
            ]
        )
    return np.array(rows, np.float32)


def all_mentions(passage: ParsedExample) -> list[Span]:
    """In order: noun phrases, pronouns, names, and the row's own three."""
    parse = passage.parse
    phrases = ((chunk.start, chunk.end - 1) for chunk in parse.noun_chunks)
    pronouns = ((token.i, token.i) for token in parse if token.lower_ in PERSONAL)
    return sorted({*phrases, *pronouns, *person_names(parse), *passage.mentions})


def mention_type(parse: Any, span: Span) -> str:
    head = head_of(parse, span)
    if any(child.dep_ == "conj" and child.i <= span[1] for child in head.rights):
        return "list"
    if head.pos_ == "PRON" or head.lower_ in PERSONAL:
        return "pronoun"
    return "proper" if head.pos_ == "PROPN" else "nominal"


def one_hot(value: object, choices: Sequence[object]) -> list[bool]:
    return [value == choice for choice in choices]


def bucketed(count: int) -> list[float]:
    """One of 0, 1, 2, 3, 4, 5-7, 8-15, 16-31, 32-63, 64+, and the count's logarithm."""
    return [*one_hot(bisect_left(BUCKET_STARTS, count + 1), range(DISTANCE_BUCKETS)), float(np.log1p(count))]


_PARTS_OF_SPEECH = "ADJ ADP ADV AUX CCONJ DET NOUN NUM PART PRON PROPN PUNCT SCONJ VERB".split()  # noqa: SIM905
_RELATIONS = (  # noqa: SIM905
    "ROOT acl advcl advmod agent amod appos attr aux auxpass case cc ccomp compound conj dative det dobj "
    "mark nmod npadvmod nsubj nsubjpass nummod oprd pcomp pobj poss prep punct relcl xcomp"
).split()
_MARKS = ("pronoun", "candidate", "a candidate's word", "the pronoun's word")
_IDS = {tag: id for id, tag in enumerate((*_PARTS_OF_SPEECH, *_RELATIONS, *_MARKS), 1)}
TAGS = len(_IDS) + 1


def word_tags(passage: ParsedExample) -> np.ndarray:
    """[words, 3] rows of one table, whose row 0 is any other tag. A and B are marked alike."""
    parse, (pronoun, *candidates) = passage.parse, passage.mentions
    by_word = {token.lower_: "a candidate's word" for a, b in candidates for token in parse[a : b + 1]}
    by_word[parse[pronoun[0]].lower_] = "the pronoun's word"
    marks = [by_word.get(token.lower_, "") for token in parse]
    for (first, last), mark in zip(passage.mentions, ("pronoun", "candidate", "candidate"), strict=True):
        marks[first : last + 1] = [mark] * (last + 1 - first)
    tags = ((token.pos_, token.dep_, mark) for token, mark in zip(parse, marks, strict=True))
    return np.array([[_IDS.get(tag, 0) for tag in own] for own in tags], np.int32)
