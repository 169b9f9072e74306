"""Whether "her" or "his" owns the words that follow it. Words come in lower case, unless they are names."""

from collections.abc import Sequence

from gapcoref.data_prep.english.words import ADVERBS, FUNCTION_WORDS, word_set

_TAKES_A_BARE_VERB = word_set(
    "let lets letting make makes made making help helps helped helping see sees saw seen seeing hear hears "
    "heard hearing watch watches watched watching bid bade keep keeps kept keeping find finds found leave "
    "leaves left leaving think thought get gets got drive drives drove set consider considered want wanted"
)
_VERBS_AND_STATES = word_set(
    "go come get feel know think see look seem leave take make give say tell speak sing cry laugh smile "
    "understand believe find become stay sit stand eat sleep die run walk win lose write read learn keep try "
    "put use wait want wonder realize realise forget remember finish move carry choose grow bring prepare "
    "happy unhappy sad angry mad crazy safe sick ill famous proud nervous uncomfortable comfortable busy "
    "dead alive asleep awake free ready able unable sure guilty aware afraid responsible right wrong"
)
_GIVES = word_set(
    "give gives gave given giving offer offers offered offering hand handed lend lent owe owes owed grant "
    "granted award awarded earn earned cost wish wished deny denied promise promised"
)
_TELLS = word_set("tell tells told telling ask asks asked send sends sent teach taught buy bought pay paid")
_PASSED_ON = word_set(
    "money flowers stories questions lies letters messages things news food presents gifts photos "
    "two three four five ten one more many"
)
_GIVEN_OF_ONESELF = word_set(
    "own life consent approval opinion word best all name support resignation first last hand heart blessing "
    "mother father sister brother son daughter husband wife friend friends child children family parents"
)
_TIMES = word_set("time day night week month year morning evening summer")
_DEGREES = ADVERBS | word_set("much several almost rather quite near soon")
"""Function words that may also modify a noun, as in "his then wife"."""


def is_possessive_her(before: str, after: Sequence[str]) -> bool:
    """Tells "her book" from "saw her". `after` is the rest of the sentence."""
    words = [word for word in after[:12] if word not in ("_", "*")]
    if words[:1] in (['"'], ["'"]) and before not in _TELLS and not before.startswith("call"):
        words = words[1:] if words[0] in words[2:5] and words[1][0].isalpha() else []
    first, second, *_ = (*words, ".", ".")
    ends_there = _ends_a_phrase(second)
    if second == "-" and first.isalnum():
        return True
    if _ends_a_phrase(first):
        return False
    if first in ("back", "home"):
        return not before.startswith(
            ("br", "take", "took", "taking", "sen", "call", "dr", "walk", "follow", "welcom", "want", "get")
        ) and not (first == "back" and before in word_set("win won pay paid give gave hold held led got"))
    if first in ("very", "more", "most", "less"):
        return not ends_there and not _ends_a_phrase((*words, ".", ".", ".")[2]) and before not in _GIVES
    if first == "every" or (first in ("last", "next", "one") and second in _TIMES):
        return before in FUNCTION_WORDS or before in ("spent", "")
    if first.endswith("ly") and first not in word_set("family ally reply belly assembly supply rally folly"):
        return not ends_there
    if before in _TAKES_A_BARE_VERB and (
        first in _VERBS_AND_STATES or (ends_there and first.endswith(("ing", "ed")) and len(first) > 5)
    ):
        return first in word_set("wedding painting writing clothing earring") or (
            first not in _TIMES and not ends_there and before in word_set("left leave found kept")
        )
    if before.startswith("let"):
        return first in _GIVEN_OF_ONESELF or first in ("hair", "guard") or first.endswith("s")
    if before in _GIVES:
        return first in _GIVEN_OF_ONESELF or (
            _has_a_receiver(words[1:4]) and first not in word_set("time permission leave")
        )
    return not (before in _TELLS and first in _PASSED_ON and ends_there and second != "to")


def is_possessive_his(after: Sequence[str]) -> bool:
    """Tells "his book" from "the book is his". Never an object, it needs no look at the verb."""
    first, second, *_ = (*(word for word in after[:12] if word not in ("_", "*")), ".", ".")
    if first in ("being", "having") or (second == "-" and first.isalnum()) or not _ends_a_phrase(first):
        return True
    opens_a_modifier = first in _DEGREES or first in ('"', "'", "(", "[")
    return opens_a_modifier and (not _ends_a_phrase(second) or (first == '"' and first in after[2:12]))


def _ends_a_phrase(word: str) -> bool:
    return word in FUNCTION_WORDS or not (word[0].isalnum() or word[0] in "$£€")


def _has_a_receiver(words: Sequence[str]) -> bool:
    return "to" in words or bool(words and words[0] in word_set("a an the some"))
