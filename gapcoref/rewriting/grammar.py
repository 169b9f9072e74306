"""The verb that a contraction after a pronoun stands for. All words here are in lower case."""

from collections.abc import Sequence

from gapcoref.data_prep.english import ADVERBS, word_set

_PARTICIPLES = word_set(
    "been got gotten had done gone seen known taken given made said told found thought become begun brought "
    "bought built chosen driven eaten fallen felt forgotten grown heard held kept left lost met paid sent "
    "shown slept sold spent spoken stood understood won worn written broken caught drawn flown led taught"
)
_SAME_AS_ITS_PARTICIPLE = word_set("put come become run cut let set read hit quit hurt shut")
_OBJECTS = word_set("a an the his her its their my our your him them me us it some no many that this")


def spelled_out(clitic: str, after: Sequence[str], *, plural: bool) -> str | None:
    """The verb that a contraction stands for; None where only the contraction is sure to be right."""
    verb, following, *_ = (*(word for word in after[:6] if word not in ADVERBS), ".", ".")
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
