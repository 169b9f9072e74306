"""Measures beyond Clark and Manning's: grammatical role, binding, salience, and the baselines' picks."""

from collections.abc import Sequence
from math import log1p

import numpy as np

from gap_head.ensemble.baselines import CUE_RULES
from gap_head.ensemble.mention_features import one_hot
from gap_head.ensemble.parsing import ParsedExample
from gap_head.ensemble.syntax import (
    Token,
    head_of,
    is_precluded,
    parse_distance,
    person_names,
    phrase_head,
    role_of,
    sentences_between,
    words_between,
)
from gapcoref.data_prep.core.documents import Span

_RELATIONS = ("nsubj", "nsubjpass", "dobj", "dative", "pobj", "poss", "attr", "appos", "conj", "compound")
CUES = 2 * len(_RELATIONS) + 7 + 11 + 10 + 2 * len(CUE_RULES)


def cues(passage: ParsedExample) -> np.ndarray:
    """[3, CUES]. None of them depends on the pronoun's gender."""
    names = person_names(passage.parse)
    picks = [
        rule(passage, among)
        for among in (sorted(passage.mentions[1:]), names or passage.mentions[:1])
        for rule in CUE_RULES.values()
    ]
    heads = [head_of(passage.parse, span) for span in passage.mentions]
    rows = [
        [
            *_place(head),
            *_relation(head, heads[0]),
            *_salience(passage, span, names),
            *(_share_a_word(passage, span, pick) for pick in picks),
        ]
        for span, head in zip(passage.mentions, heads, strict=True)
    ]
    return np.array(rows, np.float32)


def _place(head: Token) -> list[float]:
    phrase, before = phrase_head(head), [token.text for token in head.doc[head.sent.start : head.i]]
    return [
        *one_hot(head.dep_, _RELATIONS),
        *one_hot(phrase.dep_, _RELATIONS),
        log1p(len(list(head.ancestors))),
        log1p(len(before)),
        phrase.head.dep_ == "ROOT",
        role_of(phrase.head) == "subject",  # "Mary's brother left"
        bool(head.conjuncts),
        before.count("(") > before.count(")"),
        before.count('"') % 2,
    ]


def _relation(head: Token, pronoun: Token) -> list[float]:
    phrase, above = phrase_head(head), list(pronoun.ancestors)
    is_subject, gap = role_of(head) == "subject", sentences_between(head, pronoun)
    clause = next(
        (token for token in above if any(role_of(child) == "subject" for child in token.lefts)), None
    )
    return [
        log1p(parse_distance(head, pronoun)),
        is_precluded(pronoun, head),
        role_of(head) is not None and role_of(head) == role_of(pronoun),
        phrase.dep_ == phrase_head(pronoun).dep_,
        head in above or phrase in above,  # "Mary, who lost her way"
        phrase.head in above,
        is_subject and phrase.head in above,
        is_subject and clause is not None and phrase.head == clause,
        is_subject and gap == 1 and head.i < pronoun.i,
        not is_subject and gap > 0,
        gap > 0 and head.i > pronoun.i,
    ]


def _salience(passage: ParsedExample, span: Span, names: Sequence[Span]) -> list[float]:
    parse, pronoun = passage.parse, passage.mentions[0]
    same = [name for name in names if _share_a_word(passage, span, name)]
    earlier, later = sorted((span, pronoun))
    between = parse[earlier[1] + 1 : later[0]]
    rivals = [name for name in names if earlier[1] < name[0] < later[0] and name not in same]
    return [
        log1p(words_between(span, pronoun)),
        log1p(len(same)),
        log1p(sum(role_of(head_of(parse, name)) == "subject" for name in same)),
        any(name[1] < span[0] for name in same),
        span[0] == span[1] and not any(name[1] < span[0] for name in same),  # Known from before the text.
        not any(name[1] < span[0] and name not in same for name in names),
        log1p(len(rivals)),
        any(role_of(head_of(parse, name)) == "subject" for name in rivals),
        log1p(sum(token.tag_ in ("PRP", "PRP$") for token in between)),
        log1p(sum(token.tag_ in ("PRP", "PRP$") for token in parse[: span[0]])),
    ]


def _share_a_word(passage: ParsedExample, one: Span, other: Span) -> bool:
    first, second = (set(passage.text.document.words[span[0] : span[1] + 1]) for span in (one, other))
    return first <= second or second <= first
