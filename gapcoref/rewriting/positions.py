"""A pronoun's syntactic position: whether a noun phrase can stand there, and in which case."""

from collections.abc import Container
from itertools import takewhile
from typing import Literal

from gapcoref.data_prep.core.documents import Span
from gapcoref.data_prep.english.possessives import is_possessive_her
from gapcoref.data_prep.english.words import FEMININE, GENDERED_FORMS, MASCULINE, PERSONAL, WEEKDAYS, word_set
from gapcoref.rewriting.agreement import CONTRACTIONS
from gapcoref.rewriting.tagged_text import FINITE, NOUNS, QUOTATION_MARKS, VERBS, TaggedText, TaggedWord

Case = Literal["plain", "possessive"]

_POSSESSIVE = word_set("his hers its my mine") | {
    word for word, (he, _) in GENDERED_FORMS.items() if he == "his"
}
_ALSO_AN_OBJECT = word_set("her hir zir faer")
_AUXILIARIES = word_set("am is are was were do does did have has had ai")
_BE = word_set("is was are were 's 're am 'm be been being become becomes became remains remained")
_OPENS_AN_OBJECT = ("DT", "PRP", "PRP$", "JJ", "IN", *NOUNS)
_OF_THINGS = word_set("going able unable likely unlikely ready due free trying starting planning working")
"""Before these words, as in "it is able to", "it" refers to something."""
_TIMES = WEEKDAYS | word_set("day night week weekend month year morning afternoon evening time")
_TWO_COMPLEMENTS = word_set(
    " ".join(
        f"{verb} {verb}s {verb}es {verb.removesuffix('e')}ed {verb.removesuffix('e')}ing"
        for verb in word_set(
            "advise allow appoint ask assign award believe bill brand bring build buy call cause charge "
            "christen consider convince cook cost crown declare deem deny do drive earn elect fax feed fetch "
            "find fine forgive give grant guarantee hand help judge keep label leave lend loan make name "
            "nickname nominate offer order owe pass pay persuade pour prescribe proclaim promise pronounce "
            "prove quote read refuse render save sell send serve show sing spare teach tell text think throw "
            "treat turn vote wish write email mail"
        )
    )
    + " brought built bought denied denies did done drove driven fed found forgave forgiven gave given get "
    "gets getting got kept labelled left lent let lets letting made paid sang sent set shown sold taught "
    "thought threw thrown told won wrote written"
)
"""After these verbs, "her" and a noun may be two phrases, as in "named her chair" and "lent her money"."""


def case_at(at: int, text: TaggedText, entity: Container[int]) -> Case | None:
    """Gives the case of a pronoun, or None if it is in doubt.

    `entity` holds the index of the last word of each mention of the pronoun's entity.
    """
    word, before, after = text.lower[at], text.before(at), text.after(at)
    if word not in _ALSO_AN_OBJECT:
        return "possessive" if word in _POSSESSIVE else "plain"
    owns = text.xpos[at] == "PRP$"
    if word != "her":
        owns = is_possessive_her(before[0].lower, [following.lower for following in after if following.lower])
    group = _noun_group(after)
    if not group:
        return None if owns and not after[0].is_punctuation else "plain"
    if _has_as_subject(before, entity):
        return "possessive" if owns else None  # An object would be "herself".
    is_a_time = group[-1].lower in _TIMES and (before[0].tag in VERBS or len(group) == 1)
    if before[0].lower in _TWO_COMPLEMENTS or is_a_time:
        is_sure = group[0].lower == "own" or (owns and after[len(group)].tag in ("POS", "DT"))
        return "possessive" if is_sure else None
    return "possessive" if owns else None


def _noun_group(after: list[TaggedWord]) -> list[TaggedWord]:
    """Gives the following words up to the noun that "her" could own."""
    end = 0
    for count, word in enumerate(after, 1):
        if word.lower in ("today", "tonight", "tomorrow", "yesterday") and after[count].tag != "POS":
            break
        if word.tag in NOUNS or word.lower == "own":
            end = count
        elif end or not (
            word.tag in ("JJ", "JJR", "JJS", "RB", "RBS", "CD", "VBN", "VBG", "$")
            or "-" in (word.lower, after[count].lower)
            or (word.lower in QUOTATION_MARKS and not after[count].is_punctuation)
            or (count > 1 and after[count - 2].tag == "JJ" and word.tag in (",", "CC"))
        ):
            break
    return after[:end]


def _has_as_subject(before: list[TaggedWord], entity: Container[int]) -> bool:
    subject = next(
        word for word in before[1:] if word.tag not in ("RB", "MD") and word.lower not in ("has", "had")
    )
    is_a_verb = before[0].tag in VERBS or before[0].lower in _TWO_COMPLEMENTS
    return is_a_verb and subject.at in entity and subject.tag != "POS" and subject.lower != "her"


def is_fixed(at: int, text: TaggedText) -> bool:
    """Tells whether only a pronoun will do at this index, whatever it refers to."""
    before, after, word = text.before(at), text.after(at), text.lower[at]
    if not text.is_prose((at, at)) or _is_a_name_or_quoted(at, text) or _is_one_of_two(word, before, after):
        return True
    if after[0].lower in ("all", "both", "each", "two", "three") and word in ("it", "them"):
        return True
    if after[0].lower in ("who", "whom") or (after[0].lower == "self" and word in _POSSESSIVE):
        return True
    if after[0].lower == "own" and before[0].lower in ("on", "of") and not _noun_group(after[1:]):
        return True
    return _is_in_a_tag_question(before, after) or (word == "it" and _is_pleonastic(before[0], after))


def _is_a_name_or_quoted(at: int, text: TaggedText) -> bool:
    """Tells whether a pronoun is part of a name, as in "Let It Be", or is quoted as a word."""
    word, around = text.words[at], text.words[max(0, at - 2) : at + 3]
    is_shouted = word.isupper() and not any(
        map(str.islower, around[2:] if text.capitals.opens(at) else around)
    )
    has_a_capital = text.has_own_capital(at) and word != "I" and not is_shouted
    before, following = text.words[at - 1], "".join(text.words[at + 1 : at + 2])
    is_a_run_on = word.istitle() and not (before.isalpha() and (before.istitle() or following.istitle()))
    is_quoted = text.before(at)[0].lower == text.after(at)[0].lower in QUOTATION_MARKS
    return (has_a_capital and not is_a_run_on) or is_quoted


def _is_one_of_two(word: str, before: list[TaggedWord], after: list[TaggedWord]) -> bool:
    """Tells whether a pronoun is half of a pair such as "he or she"."""
    halves = {side[1].lower for side in (before, after) if side[0].lower == "or"}
    return any(
        word in a and not halves.isdisjoint(b) for a, b in ((MASCULINE, FEMININE), (FEMININE, MASCULINE))
    )


def _is_in_a_tag_question(before: list[TaggedWord], after: list[TaggedWord]) -> bool:
    verb, comma, *_ = before[before[0].lower == "n't" :]
    is_auxiliary = verb.lower in _AUXILIARIES or verb.tag == "MD"
    is_last = after[after[0].lower == "not"].is_punctuation
    return is_auxiliary and is_last and ((comma.is_punctuation and comma.at >= 0) or before[0].lower == "n't")


def _is_pleonastic(before: TaggedWord, after: list[TaggedWord]) -> bool:
    """Tells whether "it" may refer to nothing, as in "it is clear that", "it seems that" and "worth it"."""
    if before.lower in ("worth", "do", "doing", "done") or (
        before.lower in ("did", "does") and after[0].is_punctuation
    ):
        return True
    words = [word for word in after if word.tag not in ("RB", "RBR", "MD") and word.lower != "be"]
    verb, second, third, *_ = words
    if verb.lower.startswith(("seem", "appear")) and (
        second.lower in ("that", "like", "as") or second.tag == "PRP"
    ):
        return True
    has_a_clause = third.lower in ("that", "whether", "how", "why") and not words[3].is_punctuation
    # "It is easy to carry" lacks an object, which "it" supplies; "it is easy to carry a box" does not.
    has_an_infinitive = third.lower == "to" and words[3].tag == "VB" and words[4].tag in _OPENS_AN_OBJECT
    is_an_adjective = second.tag in ("JJ", "JJR")
    return verb.lower in _BE and (
        (has_a_clause and (is_an_adjective or second.tag == "VBN"))
        or (has_an_infinitive and (is_an_adjective or second.tag == "VBG") and second.lower not in _OF_THINGS)
    )


def equates(at: int, noun: str, text: TaggedText) -> bool:
    """Tells whether a pronoun is said to be this noun, so that "it is a job" would be "the job is a job"."""
    verb, *rest = (word for word in text.after(at) if word.tag != "RB")
    predicate = takewhile(lambda word: word.tag in ("DT", "PRP$", "JJ", "JJS", *NOUNS), rest)
    return verb.lower in _BE and noun in (word.lower for word in predicate)


def repeats(at: int, mention: Span, text: TaggedText) -> bool:
    """Tells whether a mention stands beside a pronoun only to say who or what that is."""
    sentence = text.sentence(at)
    is_a_pronoun = mention[0] == mention[1] and text.lower[mention[0]] in PERSONAL
    if mention[0] not in sentence or text.xpos[at] == "PRP$" or is_a_pronoun:
        return False
    if mention[0] > at:
        between = [
            word for word in text.after(at) if at < word.at < mention[0] and word.tag not in ("RB", "MD")
        ]
        is_a_predicate = bool(between) and all(word.lower in _BE | CONTRACTIONS for word in between)
        # "It was a long climb, that hill."
        is_an_afterthought = (
            bool(between) and between[-1].is_punctuation and text.after(mention[1])[0].is_punctuation
        )
        return is_a_predicate or is_an_afterthought
    # "That shed, it leaks." The mention has no verb of its own.
    outside = [word for word in text.before(at) if word.at >= 0 and not mention[0] <= word.at <= mention[1]]
    between = [word for word in outside if word.at > mention[1]]
    earlier = text.before(mention[0])[0]
    if not all(word.is_punctuation or word.tag == "UH" for word in between):
        return bool(between) and text.lower[mention[1] + 1] == "," and _has_no_verb(outside)
    return earlier.is_punctuation or earlier.tag in ("CC", "UH") or _has_no_verb(outside)


def _has_no_verb(words: list[TaggedWord]) -> bool:
    return not any(word.tag in (*FINITE, "VB") for word in words)
