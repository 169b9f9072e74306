"""What the words around a pronoun say of its form. All words here are in lower case."""

from collections.abc import Sequence

from gapcoref.data_prep.english import PERSONAL, word_set

_ADVERBS = word_set(
    "not never always often also just already still ever even once only really actually probably certainly "
    "finally recently since long then now all both"
)
_NEVER_OWNED = (
    PERSONAL
    | (_ADVERBS - word_set("only long once"))
    | word_set(
        "a an the this that these those some any no each either neither another such enough "
        "about above across after against along alone among around as aside at away before behind below "
        "beside between beyond by despite down during except for forward from in into like near of off on "
        "onto out over through throughout till to together toward towards under until up upon via with "
        "within without and or but nor so yet because if unless although though while whether than "
        "who whom whose which what when where why how whatever whenever wherever "
        "is was are were be been being am has have had do does did would could should shall can may must "
        "again sometimes perhaps maybe anyway anymore here there too twice "
        "today tomorrow tonight yesterday soon instead ago "
        "something anything nothing everything someone anyone everyone somewhere anywhere everywhere "
        "quite rather almost much several goodbye 's 'll 'd"
    )
)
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
_PARTICIPLES = word_set(
    "been got gotten had done gone seen known taken given made said told found thought become begun brought "
    "bought built chosen driven eaten fallen felt forgotten grown heard held kept left lost met paid sent "
    "shown slept sold spent spoken stood understood won worn written broken caught drawn flown led taught"
)
_SAME_AS_ITS_PARTICIPLE = word_set("put come become run cut let set read hit quit hurt shut")
_OBJECTS = word_set("a an the his her its their my our your him them me us it some no many that this")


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
        return before in _NEVER_OWNED or before in ("spent", "")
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


def _ends_a_phrase(word: str) -> bool:
    return word in _NEVER_OWNED or not (word[0].isalnum() or word[0] in "$£€")


def _has_a_receiver(words: Sequence[str]) -> bool:
    return "to" in words or bool(words and words[0] in word_set("a an the some"))


def spelled_out(clitic: str, after: Sequence[str], *, plural: bool) -> str | None:
    """The verb that a contraction stands for; None where only the contraction is sure to be right."""
    verb, following, *_ = (*(word for word in after[:6] if word not in _ADVERBS), ".", ".")
    is_participle = verb in _PARTICIPLES or (verb.endswith("ed") and not verb.endswith("eed"))
    match clitic:
        case "'ll":
            return "will"
        case "'re":
            return "are" if plural else "is"
        case "'ve":
            return "have" if plural else "has"
        case "'d" if verb not in _SAME_AS_ITS_PARTICIPLE:
            return "had" if is_participle or verb == "better" else "would"
        case "'s" if verb in ("been", "got", "gotten", "had", "become"):
            return "has"
        case "'s" if is_participle or verb in _SAME_AS_ITS_PARTICIPLE:
            return (
                "has" if following in _OBJECTS and verb != "called" else "is" if following == "by" else None
            )
        case "'s":
            return "is"
    return None


def is_plural(phrase: Sequence[str]) -> bool:
    head = next((phrase[at - 1] for at in range(1, len(phrase)) if phrase[at] in _NEVER_OWNED), phrase[-1])
    irregular = word_set("people children men women police mice geese teeth feet data media cattle")
    return "and" in phrase or head in irregular or (head.endswith("s") and not head.endswith(("ss", "us")))
