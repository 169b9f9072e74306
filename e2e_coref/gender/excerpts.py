"""Which pronouns are read again, in which excerpt, and with which words."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

import numpy as np

from e2e_coref.decoding import SpanScores
from e2e_coref.features import part_of
from e2e_coref.gender.clues import Clues
from gapcoref.data_prep.documents import Document
from gapcoref.data_prep.english import FEMININE, PLURAL, word_set
from gapcoref.data_prep.gendered_words import has_gender
from gapcoref.data_prep.pronoun_forms import HE_OR_SHE, Form, with_pronouns

Kind = Literal["he or she", "they", "neopronoun"]

_WORDS_BEFORE, _WORDS_AFTER = 30, 15
_BEFORE_A_NEOPRONOUN = 60
_LONGEST_JOINED = 150
_LONGEST_SUBJECT = 7
_ARTICLES = word_set("the a an my our your")
UNSURE = (-7.0, 0.5)
"""Log odds of a link. Above, the ranker makes it by itself."""
_RIVAL_WITHIN = 5.0
_OF_SEVERAL = word_set("together both all each two three between among")
_OPENS_A_CLAUSE = word_set('and then , ; : "')


class Excerpt(NamedTuple):
    kind: Kind
    words: range
    pronouns: tuple[int, ...]
    """Those whose links it decides."""


def kind_of(clues: Clues, word: int) -> Kind | None:
    lower = clues.words[word]
    if lower in HE_OR_SHE:
        return "he or she"
    if lower in PLURAL:
        return "they"
    if word not in clues.neopronouns:
        return None
    # Alone, "em" may as well be short for "them".
    return (
        "they" if lower == "em" and all(clues.words[at] == "em" for at in clues.neopronouns) else "neopronoun"
    )


def plan(clues: Clues, scores: SpanScores, pronouns: Iterable[int]) -> list[Excerpt]:
    """For "he" and "she" the words alone decide, since the scores already depend on the gender."""
    excerpts: list[Excerpt] = []
    latest: dict[Kind, int] = {}
    for word in pronouns:
        if not (kind := kind_of(clues, word)):
            continue
        last = excerpts[latest[kind]] if kind in latest and kind != "they" else None
        if last and word in last.words:
            excerpts[latest[kind]] = last._replace(pronouns=(*last.pronouns, word))
            continue
        if kind == "he or she":
            first = _first_of_unknown_gender(clues, word)
        elif kind == "they":
            first = _singular_antecedent(clues, scores, word)
        else:
            first = max(0, word - _BEFORE_A_NEOPRONOUN)
        if first is None:
            continue
        words = around(clues, kind, first, word)
        if last and words.start <= last.words.stop and words.stop - last.words.start <= _LONGEST_JOINED:
            joined = range(min(words.start, last.words.start), words.stop)
            excerpts[latest[kind]] = Excerpt(kind, joined, (*last.pronouns, word))
        else:
            latest[kind] = len(excerpts)
            excerpts.append(Excerpt(kind, words, (word,)))
    return excerpts


def around(clues: Clues, kind: Kind, first: int, last: int) -> range:
    """The sentences of these two words and between, cut if they are long."""
    start = max(clues.sentence(first).start, first - _WORDS_AFTER)
    stop = min(clues.sentence(last).stop, last + 1 + _WORDS_AFTER)
    # The first reading of a whole text is already one of the two, so a short one costs no more.
    if kind == "he or she" and len(clues.words) <= 2 * (stop - start) + _WORDS_AFTER:
        return range(len(clues.words))
    return range(start, stop)


def _before(word: int) -> range:
    """Nearest first."""
    return range(word - 1, max(0, word - _WORDS_BEFORE) - 1, -1)


def _first_of_unknown_gender(clues: Clues, pronoun: int) -> int | None:
    """The first of the people between whom a stereotype could decide, if there are such."""
    start = clues.sentence(pronoun).start
    known = next(
        (at for at in _before(pronoun) if clues.words[at] in HE_OR_SHE or clues.gives_gender(at)), -1
    )
    people = [at for at in _before(pronoun) if at >= min(start, known + 1) and clues.is_person_noun(at)]
    if known < 0 and clues.gives_no_gender:
        return max(0, pronoun - _WORDS_BEFORE)
    nearer = [at for at in people if at > known]
    if len(nearer) > 1:
        return nearer[-1]
    so_far = clues.words[max(start, pronoun - _WORDS_BEFORE) : pronoun]
    if not HE_OR_SHE.isdisjoint(so_far):
        return None
    if len(people) == 1 and known < start <= people[0] < start + _LONGEST_SUBJECT:
        # The rule for nouns misses some people, so one will do beside any other noun phrase.
        return people[0] if sum(word in _ARTICLES for word in so_far) > 1 else None
    return people[-1] if len(people) > 1 else None


def _singular_antecedent(clues: Clues, scores: SpanScores, they: int) -> int | None:
    """Where the one person begins whom the ranker would take for "they", were it not for the number."""
    odds, sentence = scores.links_of((they, they)), clues.sentence(they)
    best = max(odds, key=odds.__getitem__, default=None)
    if not best or not UNSURE[0] < odds[best] < UNSURE[1] or best[0] < they - _WORDS_BEFORE:
        return None
    nearby = clues.words[max(sentence.start, they - 3) : min(sentence.stop, they + 5)]
    if not clues.is_one_person(best) or has_gender(clues.noun_of(best)) or _OF_SEVERAL.intersection(nearby):
        return None
    said = ((at, at) for at in range(best[1], they) if clues.words[at] in HE_OR_SHE)
    if any(scores.links_of(pronoun).get(best, 0) > 0 for pronoun in said):
        return None
    # After "Ann met Bo", "they" is both. After "The nurse met the cook", it is if it opens a clause.
    rivals = (span for span, value in odds.items() if value > odds[best] - _RIVAL_WITHIN)
    has_rival = any(
        (clues.is_one_person(span) or clues.is_he_or_she(span)) and (span[1] < best[0] or best[1] < span[0])
        for span in rivals
    )
    opens_a_clause = they == sentence.start or clues.words[they - 1] in _OPENS_A_CLAUSE
    return None if has_rival and (opens_a_clause or clues.is_gendered(best)) else best[0]


def is_plural_they(clues: Clues, scores: SpanScores, they: int) -> bool:
    odds = scores.links_of((they, they))
    return any(
        value > 0 and not clues.is_one_person(span) and clues.noun_of(span) not in PLURAL
        for span, value in odds.items()
    )


def readings(clues: Clues, excerpt: Excerpt) -> Iterator[Document]:
    """The excerpt with its first pronoun as "she", then as "he". A text and its twin give the same two.

    Pronouns that differ in the text differ in both readings, so an earlier one still rules out its person.
    """
    words = excerpt.words
    if excerpt.kind == "he or she":
        sides = {at: clues.words[at] in FEMININE for at in words if clues.words[at] in HE_OR_SHE}
    elif excerpt.kind == "neopronoun":
        family = {at: clues.words[at][0].replace("h", "z") for at in words if at in clues.neopronouns}
        sides = {at: own == family[excerpt.pronouns[0]] for at, own in family.items()}
    else:
        sides = dict.fromkeys(excerpt.pronouns, True)
    first, part = sides[min(sides)], _part(clues, words)
    orders: tuple[tuple[Form, Form], ...] = (("she", "he"), ("he", "she"))
    for same, other in orders:
        yield with_pronouns(
            part, {at - words.start: same if side == first else other for at, side in sides.items()}
        )


def _part(clues: Clues, words: range) -> Document:
    document = clues.document
    starts = np.unique([max(words.start, clues.sentence(at).start) for at in words]).tolist()
    sentences = [document.words[a:b] for a, b in zip(starts, [*starts[1:], words.stop], strict=True)]
    return part_of(document.with_clusters(()), sentences, words)
