"""What a dependency parse says of a mention: its head, its role, and how it stands to a pronoun."""

from itertools import groupby
from typing import Any

from gapcoref.data_prep.core.documents import Span

Token = Any
_ROLES = {"nsubj": "subject", "nsubjpass": "subject", "dobj": "object", "dative": "object"}
_SHARES_ITS_HEADS_ROLE = ("compound", "appos", "conj", "nmod")


def head_of(parse: Any, span: Span) -> Token:
    return parse[span[0] : span[1] + 1].root


def phrase_head(token: Token) -> Token:
    """The word whose place in the clause a mention shares: "friend" in "her friend Mary"."""
    while token.dep_ in _SHARES_ITS_HEADS_ROLE and token.head.pos_ in ("NOUN", "PROPN", "PRON"):
        token = token.head
    return token


def role_of(token: Token) -> str | None:
    """`subject`, `object` or None."""
    return _ROLES.get(phrase_head(token).dep_)


def words_between(one: Span, other: Span) -> int:
    return max(0, one[0] - other[1] - 1, other[0] - one[1] - 1)


def sentences_between(one: Token, other: Token) -> int:
    """0 within a sentence, and 1 for neighbours."""
    first, last = sorted((one.i, other.i))
    return sum(bool(token.is_sent_start) for token in one.doc[first + 1 : last + 1])


def parse_distance(one: Token, other: Token) -> int:
    """Arcs on the path between two words. The roots of neighbouring sentences are one arc apart."""
    paths = [{token.i, *(above.i for above in token.ancestors)} for token in (one, other)]
    return len(paths[0] ^ paths[1]) + (gap - 2 if (gap := sentences_between(one, other)) else 0)


def is_precluded(pronoun: Token, name: Token) -> bool:
    """Whether binding keeps the two apart, as in "Mary saw her" and "She said that Mary left"."""
    if pronoun.lower_.endswith(("self", "selves")):
        return False
    name = phrase_head(name)
    if pronoun.dep_ == "poss":
        return name == phrase_head(pronoun.head)  # "her friend Mary"
    if name.head == pronoun.head and role_of(name) and role_of(pronoun):
        return True
    return role_of(pronoun) == "subject" and pronoun.i < name.i and _in_the_clause_of(pronoun.head, name)


def _in_the_clause_of(verb: Token, word: Token) -> bool:
    """A clause joined by "and" is not inside the first, though the parse hangs it there."""
    below = next((token for token in (word, *word.ancestors) if token.head == verb != token), None)
    return below is not None and not (below.dep_ == "conj" and any(map(role_of, below.lefts)))


def person_names(parse: Any) -> list[Span]:
    """In order. The entity tagger often misses a bare surname, so a word of a person's name also counts."""
    known = {token.text for token in parse if token.ent_type_ == "PERSON" and token.is_title}
    names = []
    for is_name, tokens in groupby(parse, _may_be_in_a_name):
        for _, same_sentence in groupby(tokens if is_name else (), lambda token: token.sent.start):
            run = list(same_sentence)
            if any(token.text in known or _acts_alone(token) for token in run):
                names.append((run[0].i, run[-1].i))
    return names


def _may_be_in_a_name(token: Token) -> bool:
    return token.pos_ == "PROPN" or (token.ent_type_ == "PERSON" and token.tag_ != "POS")


def _acts_alone(token: Token) -> bool:
    """A proper noun that is a subject and has no article is seldom anything but a person."""
    return _ROLES.get(token.dep_) == "subject" and not any(child.dep_ == "det" for child in token.lefts)
